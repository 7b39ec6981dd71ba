"""What a team has set, and where Landdesk keeps its state."""
