"""Schedules that look before they act."""
