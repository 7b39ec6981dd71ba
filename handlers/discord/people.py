"""Who a Discord user is, and which roles they hold."""

from collections.abc import Collection

import discord

from handlers.delivery.surface import Identity
from handlers.discord.errors import Code, snowflake, tolerating


class People:
    def __init__(self, client: discord.Client) -> None:
        self._client = client
        self._users: dict[int, discord.User] = {}

    def roles(self) -> set[str]:
        return {str(role.id) for guild in self._client.guilds for role in guild.roles}

    def is_self(self, user: int) -> bool:
        return self._client.user is not None and user == self._client.user.id

    def means_self(self, mentioned: int) -> bool:
        """Discord's completion offers the bot's own role under the same name as the bot."""
        own_roles = (guild.self_role for guild in self._client.guilds)
        return self.is_self(mentioned) or any(role and role.id == mentioned for role in own_roles)

    async def user(self, user: int) -> discord.User:
        if user not in self._users:
            self._users[user] = await self._client.fetch_user(user)
        return self._users[user]

    async def identify(self, user: str, groups: Collection[str]) -> Identity:
        """Roles are fetched every time, so taking one away has effect at once."""
        person = await self.user(snowflake(user))
        wanted = frozenset(groups)
        held: set[str] = set()
        for guild in self._client.guilds:
            roles_unknown = guild.unavailable and wanted
            if roles_unknown or any(str(role.id) in wanted for role in guild.roles):
                with tolerating(Code.UNKNOWN_MEMBER):
                    member = await self._client.http.get_member(guild.id, person.id)
                    # @everyone has the server's id and is never listed.
                    held |= {str(guild.id), *map(str, member["roles"])}
        return Identity(person.display_name, person.bot, wanted & held)
