"""Watches, from outside, what a sandbox cannot hold by itself."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from bot.errors import LanddeskError
from bot.runner.paths import exists
from bot.runner.room import Room

ROUND_SECONDS = 0.25


class Unprotected(LanddeskError):
    """A program was stopped because its sandbox no longer held. It can be started again."""


@asynccontextmanager
async def patrolled(room: Room, guarded: list[Path]) -> AsyncIterator[asyncio.Task[None]]:
    """The task ends only when the program must. Its reason is raised on leaving the block."""
    before = await asyncio.to_thread(_identities, guarded)

    def look() -> None:
        if room.patrol:
            room.patrol()
        # Linux drops a read-only mount when somebody outside replaces the file, as git does.
        for path, identity in _identities(guarded).items():
            if identity != before[path]:
                raise Unprotected(
                    f"It was stopped because {path} was replaced while it ran, "
                    "and the sandbox could no longer protect it."
                )

    async def rounds() -> None:
        while True:
            await asyncio.sleep(ROUND_SECONDS)
            if guarded or room.patrol:
                await asyncio.to_thread(look)

    task = asyncio.create_task(rounds())
    try:
        yield task
    finally:
        failure = None if task.cancel() or task.cancelled() else task.exception()
        if room.patrol:
            await asyncio.to_thread(room.patrol)
        if failure:
            raise failure


def _identities(paths: list[Path]) -> dict[Path, int]:
    return {path: path.stat().st_ino if exists(path) else 0 for path in paths}
