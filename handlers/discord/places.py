"""Channels, threads and direct messages. A message's thread is a channel with the same id."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import discord

from handlers.delivery.surface import Address
from handlers.discord.errors import Code, snowflake, tolerating


@dataclass(frozen=True)
class Place:
    """A Discord channel in the terms of an Inbound."""

    channel: str
    thread: str = ""
    direct: bool = False

    @staticmethod
    def of(channel: discord.abc.Snowflake) -> "Place":
        if isinstance(channel, discord.Thread):
            return Place(str(channel.parent_id), str(channel.id))
        return Place(str(channel.id), direct=isinstance(channel, discord.DMChannel))


class Places:
    def __init__(self, client: discord.Client) -> None:
        self._client = client
        self._known: dict[int, Place] = {}
        self._direct_channels: dict[str, int] = {}

    async def locate(self, channel: int) -> Place:
        if channel not in self._known:
            found = self._client.get_channel(channel) or await self._client.fetch_channel(channel)
            self._known[channel] = Place.of(found)
        return self._known[channel]

    def channel(self, channel: str) -> discord.PartialMessageable:
        return self._client.get_partial_messageable(snowflake(channel))

    async def destination(self, to: Address) -> discord.PartialMessageable:
        """Where a lasting message goes. A private one is a direct message, which has no threads."""
        if to.user:
            if to.user not in self._direct_channels:
                opened = await self._client.create_dm(discord.Object(snowflake(to.user)))
                self._direct_channels[to.user] = opened.id
            return self._client.get_partial_messageable(self._direct_channels[to.user])
        if to.thread and not (await self.locate(snowflake(to.channel))).direct:
            return self.channel(to.thread)
        return self.channel(to.channel)

    async def open_thread(self, channel: str, message: str, name: str) -> None:
        """Does nothing where messages cannot have a thread, or when this one has it."""
        place = await self.locate(snowflake(channel))
        if not (place.direct or place.thread):
            with tolerating(Code.THREAD_EXISTS):
                await self._client.http.start_thread_with_message(
                    channel, snowflake(message), name=name, auto_archive_duration=10080
                )

    async def unarchiving(self, channel: int, change: Callable[[], Awaitable[object]]) -> None:
        """Posting reopens an archived thread by itself; edits and reactions do not."""
        with tolerating(Code.THREAD_ARCHIVED):
            await change()
            return
        await self._client.http.edit_channel(channel, archived=False)
        await change()
