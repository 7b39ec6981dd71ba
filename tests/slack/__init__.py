"""Tests of the Slack surface, through the real client."""
