"""Does the work. Knows nothing of chat."""
