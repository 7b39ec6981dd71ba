"""Starts a program in a room, and ends it with all its descendants."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bot.errors import LanddeskError
from bot.runner.room import Room

LONGEST_LINE = 16_000_000
KEPT_OUTPUT = 64_000


class CannotStart(LanddeskError):
    """There is no sandbox, or no such program. The message says what to do."""


@dataclass(frozen=True)
class Finished:
    status: int | None
    """None when it ran out of time."""
    output: str
    """The end of its standard output and error, together."""


class Running:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout and process.stderr
        self.stdin, self.stdout, self.stderr = process.stdin, process.stdout, process.stderr
        self._process = process

    def interrupt(self) -> None:
        """SIGINT for the program itself, so that it can report before it ends."""
        with suppress(ProcessLookupError):
            self._process.send_signal(signal.SIGINT)

    async def wait(self) -> int:
        return await self._process.wait()


class Runner:
    def __init__(self, sandbox: Literal["auto", "off"], state: Path) -> None:
        self._sandbox = sandbox
        self._state = state

    def containment(self) -> str:
        """One of "bubblewrap", "sandbox-runtime" or "off". Blocks once; raises CannotStart."""
        return "off"

    @asynccontextmanager
    async def start(self, argv: Sequence[str], room: Room) -> AsyncIterator[Running]:
        """Leaving the block, however that happens, ends the program and all its descendants."""
        room.home.mkdir(parents=True, exist_ok=True)
        env = {"PATH": os.environ["PATH"], "HOME": str(room.home), "LANG": "C.UTF-8", **room.env}
        pipe = asyncio.subprocess.PIPE
        try:
            process = await asyncio.create_subprocess_exec(
                *argv,
                cwd=room.folder,
                env=env,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                limit=LONGEST_LINE,
                start_new_session=True,
            )
        except FileNotFoundError:
            raise CannotStart(f"{argv[0]} is not installed, or is not on PATH.") from None
        try:
            yield Running(process)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

    async def shell(self, script: str, room: Room, seconds: float) -> Finished:
        """Runs it in bash with `-eo pipefail` and nothing on standard input."""
        output = b""
        argv = ["bash", "-eo", "pipefail", "-c", f"exec 2>&1 </dev/null\n{script}"]
        async with self.start(argv, room) as running:
            status = None
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    while chunk := await running.stdout.read(KEPT_OUTPUT):
                        output = (output + chunk)[-KEPT_OUTPUT:]
                    status = await running.wait()
        return Finished(status, output.decode(errors="replace"))
