"""Structural rules over the lines a change adds. docs/rules.md says what each one flags."""

VERSION = 4
"""Raise it when the rules change, so that earlier readings are done again."""
