"""Runs scripts one after another in one sandbox, so a server that set-up starts stays up."""

import asyncio
import re
import secrets
import shlex
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from bot.runner.room import Room
from bot.runner.runner import KEPT_OUTPUT, Finished, Runner, Running


class Ended(Exception):
    """The shell itself went away, which says nothing about the script it was running."""


class Session:
    def __init__(self, running: Running) -> None:
        self._running = running
        self.busy = False
        """True while a script runs, and for good once one was cut short."""

    async def run(self, script: str, seconds: float) -> Finished:
        mark = secrets.token_hex(16)
        ending = re.compile(rf"{mark} (\d+)\n".encode())
        line = f"bash -eo pipefail -c {shlex.quote(script)} </dev/null 2>&1; echo {mark} $?\n"
        output, self.busy = b"", True
        self._running.stdin.write(line.encode(errors="replace"))
        try:
            async with asyncio.timeout(seconds):
                while not (end := ending.search(output)):
                    chunk = await self._running.stdout.read(KEPT_OUTPUT)
                    if not chunk:
                        complaint = await self._running.stderr.read(KEPT_OUTPUT)
                        raise Ended((output + complaint).decode(errors="replace"))
                    output = output[-KEPT_OUTPUT:] + chunk
        except TimeoutError:
            return Finished(None, output.decode(errors="replace"))
        self.busy = False
        return Finished(int(end[1]), output[: end.start()].decode(errors="replace"))


@asynccontextmanager
async def session(runner: Runner, room: Room) -> AsyncIterator[Session]:
    async with runner.start(["bash", "-s"], room) as running:
        yield Session(running)
