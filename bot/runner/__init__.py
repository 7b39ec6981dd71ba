"""The one place that starts agents, set-up and checks, and the folders they run in."""
