"""Times every command through Slack, Discord and the shell, and holds them to the targets."""
