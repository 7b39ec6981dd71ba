"""Turns facts into cards, the one platform-neutral message type."""
