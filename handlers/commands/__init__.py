"""Each command, declared once for every surface."""
