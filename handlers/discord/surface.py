"""Discord as a Surface: where each card goes, and how it is found again."""

import asyncio
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

import discord

from handlers.cards.card import NOT_REAL, REAL, Card
from handlers.commands.declaration import Command
from handlers.delivery.surface import Activity, Address, Identity, Inbound, Listener, Refused
from handlers.discord import events
from handlers.discord.errors import Code, inside, snowflake, tolerating, translated
from handlers.discord.gateway import Gateway
from handlers.discord.layout import nonce, render, thread_name
from handlers.discord.slash import SlashCommands
from handlers.orchestrator.question import Said

_CONNECTION_WAIT_SECONDS = 10
# The library would wait five minutes for a request that hangs.
_CALL_SECONDS = 90


class DiscordSurface:
    name = events.SURFACE
    pace = 1.0

    def __init__(self, token: str, commands: Sequence[Command], silence_limit: float = 60) -> None:
        """`silence_limit` must exceed Discord's heartbeat interval, about 41 seconds."""
        self._token = token
        self._commands = SlashCommands(commands)
        self._silence_limit = silence_limit
        self._gateway: Gateway | None = None
        self._usable = asyncio.Event()

    async def run(self, listener: Listener) -> None:
        self._gateway = Gateway(listener, self._commands, self._silence_limit, self._usable)
        try:
            await self._gateway.stay_connected(self._token)
        finally:
            self._gateway = None
            self._usable.clear()

    async def post(self, to: Address, card: Card, key: str) -> str:
        async with self._connected() as gateway:
            if to.user and to.token:
                rendered = render(card, key, gateway.people.roles())
                if await gateway.interactions.answer(to.token, rendered):
                    return ""
            message = await _post_lasting(gateway, to, card, key)
            if to.token and not to.user:
                await gateway.interactions.stop_thinking(to.token)
            return str(message.id)

    async def edit(self, to: Address, message: str, card: Card, key: str) -> None:
        async with self._connected() as gateway:
            channel = await gateway.places.destination(to)

            async def replace_content() -> None:
                rendered = render(card, key, gateway.people.roles())
                await channel.get_partial_message(snowflake(message)).edit(
                    view=rendered.view,
                    attachments=rendered.files,
                    allowed_mentions=rendered.mentions,
                )

            with inside(channel.id, to):
                await gateway.places.unarchiving(channel.id, replace_content)

    async def find(self, to: Address, key: str, since: float) -> str | None:
        """An ephemeral answer that is found has the id that `post` gave it: ""."""
        async with self._connected() as gateway:
            if to.user and to.token and await gateway.interactions.was_answered(to.token, key):
                return ""
            return await gateway.history.find(await gateway.places.destination(to), key, since)

    async def complete(self, to: Address, message: str, card: Card) -> None:
        if not (message and (card.invites_verdict or (card.opens_thread and not to.user))):
            return
        async with self._connected() as gateway:
            channel = await gateway.places.destination(to)
            posted = channel.get_partial_message(snowflake(message))
            with inside(channel.id, to):
                for emoji in (REAL, NOT_REAL) if card.invites_verdict else ():
                    react = partial(posted.add_reaction, emoji)
                    await gateway.places.unarchiving(channel.id, react)
                await gateway.places.open_thread(str(channel.id), message, thread_name(card))

    async def activity(self, channel: str, message: str) -> Activity:
        async with self._connected() as gateway:
            return await gateway.history.activity(channel, message)

    async def conversation(self, inbound: Inbound) -> list[Said]:
        async with self._connected() as gateway:
            return await gateway.history.conversation(inbound)

    async def identify(self, user: str, groups: Collection[str]) -> Identity:
        async with self._connected() as gateway:
            return await gateway.people.identify(user, groups)

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[Gateway]:
        with suppress(TimeoutError):
            async with asyncio.timeout(_CONNECTION_WAIT_SECONDS):
                await self._usable.wait()
        if not ((gateway := self._gateway) and self._usable.is_set()):
            raise Refused("Not connected to Discord yet. The log says why.")
        try:
            with translated():
                async with asyncio.timeout(_CALL_SECONDS):
                    yield gateway
        except RuntimeError:
            if not gateway.is_closed():
                raise
            raise ConnectionError("The connection to Discord was closed.") from None


async def _post_lasting(gateway: Gateway, to: Address, card: Card, key: str) -> discord.Message:
    channel = await gateway.places.destination(to)
    # A direct message has no threads, so there the answer is a reply.
    reply: dict[str, Any] = {}
    if to.thread and str(channel.id) == to.channel:
        replied_to = channel.get_partial_message(snowflake(to.thread))
        reply["reference"] = replied_to.to_reference(fail_if_not_exists=False)

    async def send() -> discord.Message:
        rendered = render(card, key, gateway.people.roles())
        return await channel.send(
            view=rendered.view,
            files=rendered.files,
            allowed_mentions=rendered.mentions,
            nonce=nonce(key, channel.id),
            **reply,
        )

    if str(channel.id) == to.thread:
        with tolerating(Code.UNKNOWN_CHANNEL):
            return await send()
        await gateway.places.open_thread(to.channel, to.thread, thread_name(card))
    with inside(channel.id, to):
        return await send()
