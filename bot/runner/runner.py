"""Starts a program in a room, and ends it with all its descendants."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from bot.runner import bubblewrap, proxy
from bot.runner.launch import Launch
from bot.runner.paths import delete
from bot.runner.patrol import patrolled
from bot.runner.room import CannotStart, Room
from bot.runner.running import LONGEST_LINE, Running, kept
from bot.runner.sandbox import Sandbox, find_sandbox
from bot.runner.threads import in_thread
from bot.temporary import new_folder

__all__ = ["KEPT_OUTPUT", "LONGEST_LINE", "CannotStart", "Finished", "Runner", "Running"]

KEPT_OUTPUT = 64_000


@dataclass(frozen=True)
class Finished:
    status: int | None
    """None when it ran out of time."""
    output: str
    """The end of its standard output and error, together."""


class Runner:
    def __init__(self, sandbox: Literal["auto", "off"] | Sandbox, state: Path) -> None:
        self._wanted = sandbox
        self.state = state

    @cached_property
    def _sandbox(self) -> Sandbox:
        if isinstance(self._wanted, Sandbox):
            return self._wanted
        return Sandbox("off") if self._wanted == "off" else find_sandbox()

    def containment(self) -> str:
        """One of "bubblewrap", "sandbox-runtime" or "off". Blocks once; raises CannotStart."""
        return self._sandbox.name

    def seen_as(self, folder: Path) -> Path:
        """The path at which a program finds its room's folder."""
        moved = self.containment() == "bubblewrap"
        return bubblewrap.seen_as(folder, self.state) if moved else folder

    @asynccontextmanager
    async def start(self, argv: Sequence[str], room: Room) -> AsyncIterator[Running]:
        """Leaving the block, however that happens, ends the program and all its descendants."""
        async with AsyncExitStack() as stack:
            try:
                sandbox = await in_thread(lambda: self._sandbox)
                scratch = new_folder()
                stack.push_async_callback(in_thread, delete, scratch)
                launch = Launch(sandbox, room, self.state, scratch, self.seen_as(room.folder))
                port = 0
                if launch.needs_proxy:
                    serving = proxy.serving(room.hosts, launch.proxy_socket)
                    port = await stack.enter_async_context(serving)
                command, guarded = await in_thread(launch.prepare, argv, port)
                patrol = await stack.enter_async_context(patrolled(room, guarded))
                env = await in_thread(launch.outer_env)
                running = await stack.enter_async_context(kept(command, env, scratch))
            except OSError as error:
                raise CannotStart(f"{argv[0]} could not be started: {error}") from error
            patrol.add_done_callback(lambda _: running.kill())
            yield running

    async def shell(self, script: str, room: Room, seconds: float) -> Finished:
        """Runs it in bash with `-eo pipefail` and nothing on standard input.

        What it started in the background ends when it does.
        """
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
