"""The snapshots of people's linked worktrees: followed in a running bot, else taken on demand."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from bot.git.refs import Worktree
from bot.live import saves
from bot.runner.snapshot import Snapshot, of_worktree
from bot.runner.threads import in_thread


class Worktrees:
    def __init__(self) -> None:
        self._followed: dict[Path, Snapshot] = {}
        self._want: Callable[[Collection[Path]], object] = lambda _: None

    def snapshots(self, worktrees: Sequence[Worktree]) -> list[Snapshot]:
        self._want({worktree.folder for worktree in worktrees})
        with ThreadPoolExecutor(8) as pool:
            return list(pool.map(self._snapshot, worktrees))

    async def follow(self, cue: Callable[[], None], look_seconds: float) -> None:
        """Follows the worktrees that the last look asked about."""
        wanted: asyncio.Queue[Collection[Path]] = asyncio.Queue()
        loop = asyncio.get_running_loop()
        self._want = lambda folders: loop.call_soon_threadsafe(wanted.put_nowait, folders)
        following: dict[Path, asyncio.Task[None]] = {}

        async def changed(folder: Path, snapshot: Snapshot) -> None:
            if self._followed.get(folder) != snapshot:
                self._followed[folder] = snapshot
                cue()

        try:
            async with asyncio.TaskGroup() as group:
                while True:
                    folders = set(await wanted.get())
                    for folder in following.keys() - folders:
                        following.pop(folder).cancel()
                        self._followed.pop(folder, None)
                    for folder in folders - following.keys():
                        take = partial(in_thread, of_worktree, folder)
                        following[folder] = group.create_task(
                            saves.follow(folder, take, partial(changed, folder), look_seconds)
                        )
        finally:
            self._want = lambda _: None
            self._followed.clear()

    def _snapshot(self, worktree: Worktree) -> Snapshot:
        known = self._followed.get(worktree.folder)
        if known and (known.problem or known.head == worktree.head):
            return known
        # A commit saves no file, so no notification tells of it.
        fresh = of_worktree(worktree.folder)
        if known and self._followed.get(worktree.folder) is known:
            self._followed[worktree.folder] = fresh
        return fresh
