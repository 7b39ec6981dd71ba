"""Finds the pieces of work in a repository."""
