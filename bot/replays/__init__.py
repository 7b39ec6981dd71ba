"""Reruns landed work with a candidate agent, out of sight of how it was solved."""
