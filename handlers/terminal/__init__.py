"""Terminal chat and rendering."""
