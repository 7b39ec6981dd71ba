"""Meters OpenCode as it works. Over ACP it gives cost at the end, and one request's tokens."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from bot.agents import process
from bot.agents.acp_updates import Updates
from bot.agents.events import amount, count, parse
from bot.agents.job import Job
from bot.agents.meter import Cost, Meter
from bot.agents.prices import Tokens
from bot.runner.launch import PYTHON
from bot.runner.room import Room

_READER = Path(__file__).with_name("opencode_reader.py")
_LAST_LOOK_SECONDS = 2


class Usage:
    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self.seen: dict[str, Cost] = {}
        """The conversation's totals by model, earlier turns included."""

    async def read(self, line: str) -> None:
        match parse(line):
            case {"model": str(model), "tokens": {"cache": dict(cache)} as used, "cost": dollars}:
                read, write = count(cache.get("read")), count(cache.get("write"))
                output = count(used.get("output")) + count(used.get("reasoning"))
                cost = Cost.of(model, Tokens(count(used.get("input")), read, write, output))
                # It says zero both for a subscription and for a model whose price it lacks.
                cost = cost._replace(dollars=amount(dollars) or cost.dollars)
                total = self.seen[model] = self.seen.get(model, Cost()).plus(cost)
                await self._meter.rise_to(
                    model, total, self._meter.memory.totals.get(model, Cost())
                )
                await self._meter.remember()


@asynccontextmanager
async def watched(job: Job, updates: Updates) -> AsyncIterator[Usage]:
    """The database is the agent's to tamper with, so it is opened only inside a room."""
    usage, home = Usage(updates.meter), job.turn.room.home
    room = Room(home, home, readable=(_READER,), hosts=())
    async with process.started(job, [*PYTHON, str(_READER)], room) as reader:
        stdin, ended = reader.running.stdin, asyncio.Event()

        async def ask() -> None:
            while not ended.is_set() and not stdin.is_closing():
                with suppress(TimeoutError):
                    await asyncio.wait_for(ended.wait(), 0.5)
                if updates.live:  # Until then it is setting the database up, and needs it alone.
                    stdin.write(f"{updates.meter.memory.session}\n".encode())
            stdin.close()

        async def listen() -> None:
            async for line in process.lines(reader.running.stdout):
                await usage.read(line)

        async with process.beside(ask()), process.beside(listen()) as listening:
            yield usage
            ended.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(listening, _LAST_LOOK_SECONDS)
