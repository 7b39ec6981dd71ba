"""A team's Slack or Discord app, asked over HTTP alone: a second socket would steal events."""
