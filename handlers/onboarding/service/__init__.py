"""The files that have systemd or launchd keep the bot running."""
