"""Discord transport and rendering."""
