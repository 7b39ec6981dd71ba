"""Pushes a task's branch and proposes it on the forge."""
