"""How well things have gone, worked out from the journal."""
