"""Plain words into commands."""
