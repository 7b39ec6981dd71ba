"""The package versions that a project locks, and the advisories against them."""
