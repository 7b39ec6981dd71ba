"""Reads changes, and keeps findings and the verdicts on them."""
