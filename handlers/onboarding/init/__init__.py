"""landdesk init: asks, verifies, and writes only once everything is answered."""
