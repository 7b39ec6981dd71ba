import asyncio
from contextlib import suppress

import pytest

from handlers.commands.declaration import Command, Param
from handlers.delivery.surface import Address
from handlers.discord.surface import DiscordSurface
from tests.fakes.chat import eventually
from tests.fakes.discord import FakeDiscord
from tests.fakes.discord_seams import point_at

COMMANDS = [
    Command("desk", "Show the desk. " * 20, (Param("all", "Old work too", "flag"),), print),
    Command(
        "verdict",
        "Decide a finding",
        (
            Param("Why_Not", "The reason", "words"),
            Param("id", "The finding", "word", required=True),
            Param("verdict", "", "word", required=True, choices=("real", "not-real")),
        ),
        print,
    ),
]


class Bot:
    """A running surface, and the listener that records what it reports."""

    def __init__(self, chat):
        self.chat = chat
        self.here = Address("discord", chat.channel)
        self.received = []
        self.connections = 0
        self.on_receive = None
        self._taken = 0

    async def receive(self, inbound):
        if self.on_receive:
            await self.on_receive(inbound)
        self.received.append(inbound)

    def lost(self):
        pass

    def connected(self, surface):
        assert surface == "discord"
        self.connections += 1

    async def start(self, **options):
        before = self.connections
        self.surface = DiscordSurface(self.chat.token, COMMANDS, **options)
        self._task = asyncio.create_task(self.surface.run(self))
        await eventually(lambda: self.connections > before or self._task.done())
        assert not self._task.done(), self._task.exception()

    async def stop(self):
        self._task.cancel()
        with suppress(asyncio.CancelledError):
            await self._task

    async def restart(self, **options):
        await self.stop()
        await self.start(**options)

    async def next(self):
        await eventually(lambda: len(self.received) > self._taken, 5)
        self._taken += 1
        return self.received[self._taken - 1]

    async def show(self, card, to=None, key=None):
        """Posts and completes a card, and returns it as people see it."""
        to = to or self.here
        message = await self.surface.post(to, card, key or f"key-{len(self.chat.seen)}")
        await self.surface.complete(to, message, card)
        return self.chat.seen[-1]


@pytest.fixture
async def chat():
    chat = FakeDiscord()
    await chat.start()
    point_at(chat.url)
    yield chat
    await chat.stop()
    assert chat.invalid == []


@pytest.fixture
async def bot(chat):
    bot = Bot(chat)
    await bot.start()
    yield bot
    await bot.stop()
