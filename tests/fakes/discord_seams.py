"""Points discord.py at a fake. Both settings are process-wide internals of the library."""

import discord.gateway
import discord.http
from yarl import URL


def point_at(url):
    discord.http.Route.BASE = f"{url}/api/v10"
    discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = URL(url).with_scheme("ws") / "gateway"
