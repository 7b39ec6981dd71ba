"""Coding harnesses, each behind the same turn."""
