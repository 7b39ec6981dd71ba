"""Reads Codex's session logs as they grow. Its events name no model, and give usage late."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from bot.agents import home
from bot.agents.events import Json, amount, parse
from bot.agents.job import Job
from bot.agents.meter import Cost, Meter
from bot.agents.prices import Tokens
from bot.agents.process import beside

FOLDER = ".codex/sessions"
LOOK_SECONDS = 0.25


class Rollouts:
    def __init__(self, job: Job, meter: Meter) -> None:
        self._home, self._meter = job.turn.room.home, meter
        self._model = job.agent.model
        self.resets_at: float | None = None
        self.closing_usage: object = None
        """The thread's total, from the event that ends a turn."""

    @classmethod
    async def open(cls, job: Job, meter: Meter) -> "Rollouts":
        if not meter.memory.session:
            # Logs from before a fresh start have been counted.
            meter.memory.offsets = await asyncio.to_thread(home.sizes, job.turn.room.home, FOLDER)
        return cls(job, meter)

    @asynccontextmanager
    async def followed(self) -> AsyncIterator[None]:
        ended = asyncio.Event()

        async def follow() -> None:
            while not ended.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(ended.wait(), LOOK_SECONDS)
                await self._look()

        async with beside(follow()) as following:
            yield
            ended.set()
            await following
        await self._look()
        await self._make_up_the_rest()

    async def _look(self) -> None:
        offsets = self._meter.memory.offsets
        for name, size in (await asyncio.to_thread(home.sizes, self._home, FOLDER)).items():
            if size > (offset := offsets.get(name, 0)):
                for length, record in await asyncio.to_thread(self._records, name, offset):
                    offsets[name] = offset = offset + length
                    await self._count(name, record)

    def _records(self, name: str, offset: int) -> list[tuple[int, Json]]:
        data = home.read(self._home, name, offset)
        *whole, unfinished = data.split(b"\n")
        if len(unfinished) == home.MOST_READ:
            return [(len(unfinished), {})]
        return [(len(line) + 1, parse(line)) for line in whole]

    async def _count(self, name: str, record: Json) -> None:
        match record:
            case {"type": "turn_context", "payload": {"model": str(model)}}:
                self._model = model
            case {"type": "token_usage_record", "payload": {"usage": dict(usage), **request}}:
                # A forked thread's log may repeat its parent's.
                if str(request.get("thread_id", "")) in name:
                    model = str(request.get("model") or self._model)
                    await self._meter.add(model, Cost.of(model, Tokens.of_codex(usage)))
                    await self._meter.remember()
            case {"payload": {"type": "token_count", "rate_limits": dict(limits)}}:
                windows = (window for window in limits.values() if isinstance(window, dict))
                full = (w for w in windows if amount(w.get("used_percent")) >= 100)
                self.resets_at = max((amount(w.get("resets_at")) for w in full), default=0) or None

    async def _make_up_the_rest(self) -> None:
        """For a log that was removed, or that this version of Codex writes differently."""
        if isinstance(self.closing_usage, dict):
            tokens, counted = Tokens.of_codex(self.closing_usage), self._meter.total
            if tokens.input > counted.input or tokens.output > counted.output:
                await self._meter.rise_to(self._model, Cost.of(self._model, tokens), counted)
                await self._meter.remember()
