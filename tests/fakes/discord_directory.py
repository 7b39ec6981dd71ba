"""The fake Discord, with the routes that list servers, channels and people, and permissions."""

from tests.fakes import discord_world as ids
from tests.fakes.discord import FakeDiscord
from tests.fakes.discord_api import Api
from tests.fakes.discord_rules import ApiError

INVITED_WITH = 309237763136
ATTACH_FILES = 1 << 15
_MESSAGE_CONTENT_LIMITED = 1 << 19
_GUILD = "/guilds/{guild_id}"


class _ApiWithDirectory(Api):
    is_invited = allows_search = True
    denied = 0  # to the bot's role, in every channel
    interactions_url = None

    def routes(self):
        table = {
            "/users/@me/guilds": self._servers,
            _GUILD: self._server,
            f"{_GUILD}/channels": self._channels,
            f"{_GUILD}/members/search": self._search,
        }
        return [*(self._route("GET", path, how) for path, how in table.items()), *super().routes()]

    def _application(self, call):
        flags = _MESSAGE_CONTENT_LIMITED * self.gateway.allows_message_content
        own = {"flags": flags, "interactions_endpoint_url": self.interactions_url}
        return super()._application(call) | own

    def _servers(self, _):
        server = {"id": ids.GUILD, "name": "Shop", "icon": None, "banner": None, "owner": False}
        return [server | {"permissions": str(INVITED_WITH), "features": []}] * self.is_invited

    def _server(self, _):
        if not self.is_invited:
            raise ApiError(403, 50001, "Missing Access")
        roles = [
            role | {"permissions": str(INVITED_WITH * (role["id"] == ids.BOT_ROLE))}
            for role in self.world.guild_json()["roles"]
        ]
        return {"id": ids.GUILD, "name": "Shop", "owner_id": ids.ANA, "roles": roles}

    def _channels(self, _):
        overwrite = {"id": ids.BOT_ROLE, "type": 0, "allow": "0", "deny": str(self.denied)}
        channels = self.world.guild_json()["channels"]
        return [channel | {"permission_overwrites": [overwrite]} for channel in channels]

    def _search(self, call):
        if not self.allows_search:
            raise ApiError(403, 50001, "Missing Access")
        start = call.request.query["query"].casefold()
        found = (id for id, name in ids.USERS.items() if name.casefold().startswith(start))
        return list(map(self.world.member_json, found))[: int(call.request.query.get("limit", 1))]


class DiscordWithDirectory(FakeDiscord):
    def __init__(self):
        super().__init__()
        self.api.__class__ = _ApiWithDirectory
        self.world.channels[ids.CHANNEL].name = "shop"
        self.world.channels[ids.OTHER_CHANNEL].name = "team"

    def keep_out(self):
        self.api.is_invited = False

    def let_in(self):
        self.api.is_invited = True
