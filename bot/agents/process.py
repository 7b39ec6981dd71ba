"""Runs a harness in its room, reads it line by line, and stops it when asked."""

import asyncio
import re
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from bot.agents.job import Job
from bot.agents.turn import Ending
from bot.runner.room import Room
from bot.runner.runner import Running

GRACE_SECONDS = 3
"""How long an interrupted harness has to say what it spent."""
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")

INTERRUPTED = Ending("interrupted", "It was interrupted.")


class Tail:
    """The last lines of a stream, masked before they are cut so that no half of a key is left."""

    def __init__(self, job: Job, characters: int) -> None:
        self._job, self._most = job, characters
        self._lines: deque[str] = deque()
        self._size = 0

    def add(self, line: str) -> None:
        self._lines.append(self._job.masked(_COLOUR.sub("", line))[-self._most :])
        self._size += len(self._lines[-1])
        while self._size - len(self._lines[0]) >= self._most:
            self._size -= len(self._lines.popleft())

    def __str__(self) -> str:
        return "".join(self._lines)[-self._most :].strip()


@dataclass(frozen=True)
class Exit:
    status: int | None
    """None when it had to be killed."""
    errors: str
    """The end of its standard error."""

    def crash(self, name: str) -> Ending:
        status = "" if self.status is None else f", with exit status {self.status}"
        cause = self.errors or "It gave no reason. Run it in a terminal to see whether it works."
        return Ending("failed", f"{name} ended before it finished{status}. {cause}")


class Process:
    def __init__(self, job: Job, running: Running) -> None:
        self.running = running
        self._job = job
        self._errors = Tail(job, 1500)
        self.draining = asyncio.create_task(self._drain())

    async def _drain(self) -> None:
        async for line in lines(self.running.stderr):
            self._errors.add(line)

    async def until_done(
        self, work: Coroutine[Any, Any, None], ask_to_stop: Callable[[], Awaitable[None]]
    ) -> None:
        """Returns when the work is done, or a little after the interrupt if it is not."""

        async def stop() -> None:
            await self._job.interrupt.wait()
            await ask_to_stop()
            await asyncio.sleep(GRACE_SECONDS)

        async with beside(work) as working, beside(stop()) as stopping:
            await asyncio.wait([working, stopping], return_when=asyncio.FIRST_COMPLETED)
            if working.done():
                working.result()

    async def exit(self) -> Exit:
        status = None
        with suppress(TimeoutError):
            async with asyncio.timeout(1):
                status = await self.running.wait()
                await asyncio.shield(self.draining)
        return Exit(status, str(self._errors))


@asynccontextmanager
async def beside(work: Coroutine[Any, Any, object]) -> AsyncIterator[asyncio.Task[object]]:
    """A task that does not outlive the block."""
    task = asyncio.create_task(work)
    try:
        yield task
    finally:
        task.cancel()
        await asyncio.wait([task])


@asynccontextmanager
async def started(job: Job, argv: Sequence[str], room: Room) -> AsyncIterator[Process]:
    async with job.runner.start(argv, room) as running:
        process = Process(job, running)
        try:
            yield process
        finally:
            process.draining.cancel()


async def lines(stream: asyncio.StreamReader) -> AsyncIterator[str]:
    """Leaves out any line longer than the stream's limit."""
    overlong = False
    while not stream.at_eof():
        try:
            line = await stream.readuntil()
        except asyncio.IncompleteReadError as last:
            line = last.partial
        except asyncio.LimitOverrunError as overrun:
            await stream.readexactly(overrun.consumed)
            overlong = True
            continue
        if line and not overlong:
            yield line.decode(errors="replace")
        overlong = False
        # Reading from a full buffer never waits, which would starve the rest of the bot.
        await asyncio.sleep(0)


async def run(
    job: Job,
    argv: Sequence[str],
    room: Room,
    given: str,
    on_line: Callable[[str], Awaitable[None]],
) -> Exit:
    """Writes `given` to its standard input, and follows its output to the end."""
    async with started(job, argv, room) as process:
        running = process.running

        async def follow() -> None:
            async for line in lines(running.stdout):
                await on_line(line)
            await running.wait()

        async def ask_to_stop() -> None:
            running.interrupt()

        # The transport buffers it, so a program that never reads cannot block the bot.
        running.stdin.write(given.encode(errors="replace"))
        running.stdin.close()
        await process.until_done(follow(), ask_to_stop)
        return await process.exit()
