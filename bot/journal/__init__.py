"""What Landdesk stores: the journal, and a cache that may be deleted."""
