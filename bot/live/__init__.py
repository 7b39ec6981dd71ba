"""Uncommitted edits: noticing them, and what they collide with."""
