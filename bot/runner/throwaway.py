"""A disposable checkout of one commit, for checks."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from bot.config.settings import Project
from bot.git.repository import Repository
from bot.runner.committing import IDENTITY
from bot.runner.copies import copy_ignored
from bot.runner.given import resolve
from bot.runner.paths import delete
from bot.runner.room import Room
from bot.runner.room_git import RoomGit
from bot.runner.runner import Runner
from bot.runner.store import Store
from bot.runner.threads import in_thread
from bot.runner.workspace import explained, mounts


@asynccontextmanager
async def throwaway(
    runner: Runner, repository: Repository, project: Project, commit: str, folder: Path
) -> AsyncIterator[Room]:
    """`folder` is its alone: whatever is there is deleted, before and after."""
    folder = await in_thread(folder.resolve)
    store = Store(repository, folder / "store", runner.state)
    readable = (store.objects, *mounts(project))
    room = Room(folder / "work", folder / "home", readable=readable, env=IDENTITY)

    def create() -> str:
        delete(folder)
        exact = resolve(repository, commit)
        store.create(exact, room.folder)
        copy_ignored(repository, project.copy, room.folder)
        return exact

    try:
        with explained("make a copy for the checks"):
            exact = await in_thread(create)
        await RoomGit(runner, room).script('git checkout -q -f --detach "$1"', exact)
        yield room
    finally:
        with explained("delete the checks' copy"):
            await in_thread(delete, folder)
