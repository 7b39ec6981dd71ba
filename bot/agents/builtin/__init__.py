"""The built-in agent. `adapter` runs in the bot, and the rest inside the room."""
