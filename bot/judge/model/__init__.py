"""Claude's reading of a change, beside the rules. It stores nothing but answers to reuse."""
