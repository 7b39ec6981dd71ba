"""Requests that agents carry out: the queue, budgets, and the loop before a person reads."""
