"""The tests' Slack and Discord, noting the moment at which each acknowledgement and reply comes."""

import re
from time import perf_counter
from typing import NamedTuple

from tests.fakes import discord_gateway, discord_rules
from tests.fakes.chat import eventually
from tests.fakes.discord import FakeDiscord
from tests.fakes.slack import FakeSlack

PATIENCE = 60


class Exchange(NamedTuple):
    acknowledged: float
    answered: float
    """Both in milliseconds since the command was sent."""
    text: str


class _Arrivals(list):
    """Stands in for a fake's list of messages."""

    def append(self, seen):
        seen.at = perf_counter()
        super().append(seen)


class _Timed:
    acknowledged_at = 0

    async def ask(self, words, expected):
        """Raises unless a private answer comes that matches."""

        def private():
            return [seen for seen in self.seen[before:] if seen.only_for == self.ana]

        def answer():
            return next((seen for seen in private() if re.search(expected, seen.text)), None)

        before, began = len(self.seen), perf_counter()
        await self.command(self.ana, words)
        try:
            seen = await eventually(answer, PATIENCE)
        except TimeoutError:
            heard = [seen.text[:300] for seen in private()]
            raise AssertionError(f"{self.name}: {words}: no {expected!r} in {heard}") from None
        assert self.acknowledged_at > began, f"{self.name}: {words} was not acknowledged"
        return Exchange(*((at - began) * 1000 for at in (self.acknowledged_at, seen.at)), seen.text)


class Slack(_Timed, FakeSlack):
    def __init__(self):
        super().__init__()
        self.seen = self.workspace.seen = _Arrivals()
        self.server._wait_to_post = lambda _: 0  # Nobody types as fast as the benchmark.
        on_frame = self.sockets._on_frame

        async def noting(link, frame):
            waiting = [id for id, sent in self.sockets.unacknowledged.items() if "command" in sent]
            await on_frame(link, frame)
            if any(id not in self.sockets.unacknowledged for id in waiting):
                self.acknowledged_at = perf_counter()

        self.sockets._on_frame = noting


class Discord(_Timed, FakeDiscord):
    def __init__(self):
        super().__init__()
        self.seen = self.world.seen = _Arrivals()
        discord_rules.check_against_spec = lambda *_: None  # It takes longer than the bot does.
        discord_gateway.HEARTBEAT_MS = 41_250  # Discord's own.
        acknowledge = self.api._acknowledge

        def noting(call):
            self.acknowledged_at = perf_counter()
            return acknowledge(call)

        self.api._acknowledge = noting

    async def connection(self):
        await super().connection()
        await eventually(lambda: self.api.commands)
