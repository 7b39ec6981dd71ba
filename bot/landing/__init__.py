"""Which work can land now, in what order, and whether it is green together."""
