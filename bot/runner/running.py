"""A started program, and the keeper process that it lives under."""

import asyncio
import os
from asyncio.subprocess import Process, SubprocessStreamProtocol
from collections.abc import AsyncIterator, Awaitable, Mapping
from contextlib import ExitStack, asynccontextmanager
from io import FileIO
from pathlib import Path
from typing import TypeVar

import psutil

from bot.runner.inside import STARTED
from bot.runner.launch import PYTHON, SCRIPTS
from bot.runner.room import CannotStart

LONGEST_LINE = 16_000_000

T = TypeVar("T")


class Running:
    def __init__(self, process: Process, interrupts: FileIO, lifeline: FileIO) -> None:
        assert process.stdin and process.stdout and process.stderr
        self.stdin, self.stdout, self.stderr = process.stdin, process.stdout, process.stderr
        self._process, self._interrupts, self._lifeline = process, interrupts, lifeline

    def interrupt(self) -> None:
        """SIGINT for the program itself, so that it can report before it ends."""
        if not self._interrupts.closed:
            self._interrupts.write(b"!")

    def kill(self) -> None:
        """Ends it and all its descendants. What they wrote can still be read."""
        self._lifeline.close()

    async def wait(self) -> int:
        """Its exit status, or 128 plus the signal. By then its descendants have ended too."""
        return await self._process.wait()


@asynccontextmanager
async def kept(command: list[str], env: Mapping[str, str], scratch: Path) -> AsyncIterator[Running]:
    loop = asyncio.get_running_loop()
    with ExitStack() as files:
        fifo = os.open(scratch / "interrupts", os.O_RDWR | os.O_NONBLOCK)
        interrupts = files.enter_context(FileIO(fifo, "w"))
        theirs, ours = os.pipe()
        lifeline = files.enter_context(FileIO(ours, "w"))
        with FileIO(theirs):
            spawning = loop.subprocess_exec(
                lambda: SubprocessStreamProtocol(LONGEST_LINE, loop),
                *(*PYTHON, SCRIPTS / "keeper.py", str(theirs), Path(psutil.__file__).parents[1]),
                *(scratch, *command),
                # sandbox-runtime litters its working directory, if the room can write there.
                cwd=scratch,
                env=env,
                pass_fds=[theirs],
                start_new_session=True,
            )
            (transport, protocol), cancelled = await _seen_through(spawning)
        running = Running(Process(transport, protocol, loop), interrupts, lifeline)
        try:
            if cancelled:
                raise asyncio.CancelledError
            if await running.stdout.read(1) != STARTED:
                running.kill()
                reason = (await running.stderr.read()).decode(errors="replace").strip()
                raise CannotStart(f"The program could not be started: {reason[-1000:]}")
            yield running
        finally:
            running.kill()
            # asyncio reports the exit only once the pipes are closed, and nobody may be reading.
            for number in range(3):
                if pipe := transport.get_pipe_transport(number):
                    pipe.close()
            _, cancelled = await _seen_through(running.wait())
            transport.close()
            if cancelled:
                raise asyncio.CancelledError


async def _seen_through(step: Awaitable[T]) -> tuple[T, bool]:
    """Its result, and whether we were cancelled meanwhile.

    On a cancel asyncio would kill the keeper, and nothing would end what that had started.
    """
    going, cancelled = asyncio.ensure_future(step), False
    while not going.done():
        try:
            await asyncio.wait([going])
        except asyncio.CancelledError:
            cancelled = True
    return going.result(), cancelled
