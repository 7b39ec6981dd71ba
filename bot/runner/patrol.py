"""Watches, from outside, what a sandbox cannot hold by itself."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

from bot.errors import LanddeskError
from bot.runner.paths import exists
from bot.runner.room import Room
from bot.runner.threads import in_thread

ROUND_SECONDS = 0.25


class Unprotected(LanddeskError):
    """A program was stopped because its sandbox no longer held. It can be started again."""

    def __init__(self, path: Path, what: str) -> None:
        super().__init__(f"It was stopped: {path} was {what} while it ran, and is not protected.")


@asynccontextmanager
async def patrolled(room: Room, guarded: list[Path]) -> AsyncIterator[asyncio.Task[None]]:
    """The task ends only when the program must. Its reason is raised on leaving the block."""
    with ExitStack() as held:
        before = await in_thread(lambda: {path: _hold(path, held) for path in guarded})

        def look() -> None:
            if room.patrol:
                room.patrol()
            # Linux drops a read-only mount when somebody outside replaces the file, as git does.
            for path, original in before.items():
                if not (exists(path) and os.path.samestat(path.stat(), original)):
                    raise Unprotected(path, "replaced")

        async def rounds() -> None:
            if not (room.patrol or guarded):
                await asyncio.Future()
            while True:
                await asyncio.sleep(ROUND_SECONDS)
                await in_thread(look)

        task = asyncio.create_task(rounds())
        try:
            yield task
        finally:
            task.cancel()
            await asyncio.wait([task])
            failure = None if task.cancelled() else task.exception()
            if room.patrol:
                await in_thread(room.patrol)
            if failure:
                raise failure


def _hold(path: Path, held: ExitStack) -> os.stat_result:
    """While it is open, no new file can get its inode number."""
    descriptor = os.open(path, getattr(os, "O_PATH", os.O_NONBLOCK))
    held.callback(os.close, descriptor)
    return os.fstat(descriptor)
