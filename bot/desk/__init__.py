"""Puts work in the order it is cheapest to trust."""
