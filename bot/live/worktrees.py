"""The snapshots of people's linked worktrees: followed in a running bot, else taken on demand."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

from bot.git.program import GitError
from bot.git.refs import Worktree, has_uncommitted_edits
from bot.live import saves
from bot.runner.snapshot import Snapshot, of_worktree
from bot.runner.threads import in_thread
from bot.work.piece import Work

Asked = TypeVar("Asked")
Answer = TypeVar("Answer")


class Worktrees:
    def __init__(self) -> None:
        self._followed: dict[Path, Snapshot] = {}
        self._want: Callable[[Collection[Path]], object] = lambda _: None
        self._edited: dict[Path, tuple[object, bool]] = {}

    def are_edited(self, works: Sequence[Work]) -> list[bool | GitError]:
        """Git is not asked again about a followed worktree until its snapshot changes."""
        return _each(works, self._known_to_be_edited, self._is_edited)

    def snapshots(self, worktrees: Sequence[Worktree]) -> list[Snapshot]:
        self._want({worktree.folder for worktree in worktrees})
        return _each(worktrees, self._known_snapshot, self._snapshot)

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
                        self._edited.pop(folder, None)
                    for folder in folders - following.keys():
                        take = partial(in_thread, of_worktree, folder)
                        following[folder] = group.create_task(
                            saves.follow(folder, take, partial(changed, folder), look_seconds)
                        )
        finally:
            self._want = lambda _: None
            self._followed.clear()

    def _known_to_be_edited(self, work: Work) -> bool | GitError | None:
        assert work.worktree
        facts, edited = self._edited.get(work.worktree, (None, None))
        return edited if facts == (self._followed.get(work.worktree), work.head) else None

    def _is_edited(self, work: Work) -> bool | GitError:
        assert work.worktree
        snapshot = self._followed.get(work.worktree)
        try:
            edited = has_uncommitted_edits(work.worktree, work.moved_at)
        except GitError as error:
            return error
        if snapshot and not snapshot.problem:
            self._edited[work.worktree] = (snapshot, work.head), edited
        return edited

    def _known_snapshot(self, worktree: Worktree) -> Snapshot | None:
        known = self._followed.get(worktree.folder)
        return known if known and (known.problem or known.head == worktree.head) else None

    def _snapshot(self, worktree: Worktree) -> Snapshot:
        # A commit saves no file, so no notification tells of it.
        known, fresh = self._followed.get(worktree.folder), of_worktree(worktree.folder)
        if known and self._followed.get(worktree.folder) is known:
            self._followed[worktree.folder] = fresh
        return fresh


def _each(
    asked: Sequence[Asked], recall: Callable[[Asked], Answer | None], ask: Callable[[Asked], Answer]
) -> list[Answer]:
    """What cannot be recalled is asked for side by side."""
    known = list(map(recall, asked))
    with ThreadPoolExecutor(8) as pool:
        fresh = pool.map(ask, [one for one, old in zip(asked, known, strict=True) if old is None])
        return [next(fresh) if old is None else old for old in known]
