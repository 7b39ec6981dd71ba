"""Slack transport and rendering."""
