"""Which pieces of work conflict, and who gives way."""
