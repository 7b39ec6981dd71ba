"""Newer releases of a project's dependencies, and bumping to them."""
