"""Everything that runs the git program."""
