"""A team's Discord application."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from typing import TypeVar
from uuid import uuid4

import discord
from discord.http import Route

from bot.errors import BadInput
from bot.wording import listed
from handlers.cards.card import Card
from handlers.discord import gateway  # noqa: F401 - It turns off the library's warnings on voice.
from handlers.discord.errors import MISSING_INTENT, snowflake, translated
from handlers.discord.layout import nonce, render
from handlers.onboarding.apps.app import Named, answer_of
from handlers.onboarding.results import Result, Unanswered, from_error

T = TypeVar("T")

PERMISSIONS = {
    "view_channel": "View Channel",
    "send_messages": "Send Messages",
    "send_messages_in_threads": "Send Messages in Threads",
    "create_public_threads": "Create Public Threads",
    "embed_links": "Embed Links",
    "attach_files": "Attach Files",
    "add_reactions": "Add Reactions",
    "read_message_history": "Read Message History",
}
_TOKEN_PLACE = "In the Developer Portal, under Bot, choose Reset Token and copy the token."


class DiscordApp:
    name = "discord"

    def __init__(self) -> None:
        self._token = ""
        self._id = 0

    def verify(self, name: str, token: str) -> str:
        self._token = token
        application = self._ask(discord.Client.application_info)
        self._id = application.id
        return f"It is the application {application.name}."

    def instructions(self, name: str) -> str:
        return (
            "At https://discord.com/developers/applications choose New Application.\n"
            "Under Bot, turn on Message Content Intent and save. Then choose Reset Token."
        )

    def invitation(self) -> str:
        wanted = discord.Permissions(**dict.fromkeys(PERMISSIONS, True))
        link = discord.utils.oauth_url(self._id, permissions=wanted)
        return f"Invite the bot to your server, and add it to a private channel: {link}"

    def settings(self) -> Iterator[Result]:
        application = self._ask(discord.Client.application_info)
        flags = application.flags
        if flags.gateway_message_content or flags.gateway_message_content_limited:
            yield Result("discord intents", "ok", "Message Content Intent is on.")
        else:
            yield from_error("discord intents", BadInput(MISSING_INTENT), "")
        if application.interactions_endpoint_url:
            detail = "Discord sends them to a web address, so the bot never gets them."
            fix = "Under General Information, empty Interactions Endpoint URL."
            yield Result("discord commands", "failed", detail, fix)

    def channels(self) -> list[Named]:
        async def visible(client: discord.Client) -> list[Named]:
            found = []
            servers = [server async for server in client.fetch_guilds(with_counts=False)]
            for server in servers:
                where = f" in {server.name}" * (len(servers) > 1)
                found += [
                    Named(str(one.id), f"#{one.name}{where}", (one.name, one.name + where))
                    for one, may in await _text_channels(client, server.id)
                    if may.view_channel
                ]
            return found

        return self._ask(visible)

    def try_channel(self, channel: str) -> str:
        async def attempt(client: discord.Client) -> str:
            everything = await _text_channels(client, await _server_of(client, channel))
            for one, may in everything:
                if str(one.id) != channel:
                    continue
                if lacking := [said for key, said in PERMISSIONS.items() if not getattr(may, key)]:
                    raise BadInput(
                        f"In #{one.name} the bot lacks {listed(lacking, 9)}."
                        " Allow that for its role under Edit Channel, Permissions."
                    )
                return f"#{one.name}"
            raise BadInput(f"{channel} is not a text channel. Pick one with landdesk init.")

        return self._ask(attempt)

    def people(self, typed: str, channel: str) -> list[Named]:
        async def search(client: discord.Client) -> list[Named]:
            server = await client.fetch_guild(await _server_of(client, channel))
            roles = [
                Named(str(role.id), f"the role {role.name}", (role.name,))
                for role in server.roles
                if not (role.is_default() or role.is_bot_managed())
            ]
            members = await _members(client, server, typed)
            return [*(_person(member) for member in members if not member.bot), *roles]

        return self._ask(search)

    def post(self, channel: str, card: Card) -> None:
        key = uuid4().hex

        async def send(client: discord.Client) -> None:
            shown, to = render(card, key, ()), client.get_partial_messageable(snowflake(channel))
            await to.send(
                view=shown.view,
                files=shown.files,
                allowed_mentions=shown.mentions,
                nonce=nonce(key, to.id),
            )

        self._ask(send)

    def _ask(self, question: Callable[[discord.Client], Awaitable[T]]) -> T:
        async def logged_in() -> T:
            async with discord.Client(intents=discord.Intents(guilds=True)) as client:
                with translated():
                    await client.login(self._token)
                    return await question(client)

        try:
            return answer_of(self.name, logged_in)
        except discord.LoginFailure:
            raise BadInput(f"Discord rejected DISCORD_BOT_TOKEN. {_TOKEN_PLACE}") from None
        except discord.HTTPException as error:
            raise Unanswered(f"Discord answered {error.status}. Try again.") from None


async def _server_of(client: discord.Client, channel: str) -> int:
    found = await client.fetch_channel(snowflake(channel))
    if isinstance(found, discord.abc.PrivateChannel):
        raise BadInput(f"{channel} is a direct message. Pick a channel with landdesk init.")
    return found.guild.id


async def _text_channels(
    client: discord.Client, server_id: int
) -> list[tuple[discord.TextChannel, discord.Permissions]]:
    assert client.user, "set by logging in"
    server = await client.fetch_guild(server_id)
    bot, channels = await server.fetch_member(client.user.id), await server.fetch_channels()
    return [(c, c.permissions_for(bot)) for c in channels if isinstance(c, discord.TextChannel)]


async def _members(
    client: discord.Client, server: discord.Guild, typed: str
) -> list[discord.Member]:
    if typed.isdecimal():
        with suppress(discord.NotFound):
            return [await server.fetch_member(snowflake(typed))]
        return []
    # The library searches only through a socket.
    route = Route("GET", "/guilds/{guild_id}/members/search", guild_id=server.id)
    # Some applications are refused this. Roles and ids still work for them.
    with suppress(discord.Forbidden):
        found = await client.http.request(route, params={"query": typed, "limit": 25})
        return [discord.Member(data=one, guild=server, state=server._state) for one in found]
    return []


def _person(member: discord.Member) -> Named:
    names = tuple(filter(None, (member.name, member.nick, member.global_name)))
    return Named(str(member.id), f"{member.display_name} (@{member.name})", names)
