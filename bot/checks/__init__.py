"""What a project checks, and what the checks say about a commit."""
