"""Takes a snapshot of a folder whenever the system says that something in it was saved."""

import asyncio
import logging
import os
import stat
import threading
from collections.abc import Awaitable, Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, NoReturn

from bot.runner.snapshot import Snapshot

if TYPE_CHECKING:
    from watchfiles._rust_notify import RustNotify

log = logging.getLogger(__name__)

_QUIET_MS = 150
"""Each watch also wakes this often to ask for news, which is much of what an idle bot costs."""
_LONGEST_BURST_MS = 400
_MODIFIED = 2


async def follow(
    root: Path,
    take: Callable[[], Awaitable[Snapshot]],
    changed: Callable[[Snapshot], Awaitable[None]],
    look_seconds: float,
    also: Collection[str] = (),
) -> NoReturn:
    """`also` names more folders to watch. With no watch to rely on, it goes by `look_seconds`."""
    loop, thread, watch = asyncio.get_running_loop(), ThreadPoolExecutor(1), _Watch(root)
    last = None
    try:
        while True:
            snapshot = await take()
            if snapshot != last or snapshot.problem:
                await changed(last := snapshot)
            folders = snapshot.folders.union(also)
            await loop.run_in_executor(
                thread, watch.wait, folders, bool(snapshot.problem), look_seconds
            )
    finally:
        watch.stop.set()
        thread.submit(watch.close)
        thread.shutdown(wait=False)


class _Watch:
    """Each folder is watched by itself, since a recursive watch would take in ignored ones."""

    def __init__(self, root: Path) -> None:
        self.stop = threading.Event()
        self._root = root
        self._notify: RustNotify | None = None
        self._folders: frozenset[str] | None = None

    def wait(self, folders: frozenset[str], in_doubt: bool, seconds: float) -> None:
        """Returns when another snapshot is due: at once after a new watch, for what it missed."""
        if not in_doubt and folders != self._folders:
            self._cover(folders)
        elif in_doubt or not self._notify:
            self.stop.wait(seconds)
        else:
            try:
                events = self._notify.watch(_LONGEST_BURST_MS, _QUIET_MS, 0, self.stop)
            except RuntimeError:  # Such as a file name that is not UTF-8.
                self._folders = None
                return
            if isinstance(events, str):
                return
            # A folder that was replaced has lost its watch.
            came_or_went = {path for kind, path in events if kind != _MODIFIED}
            if not came_or_went.isdisjoint(os.path.normpath(f"{self._root}/{f}") for f in folders):
                self._folders = None

    def close(self) -> None:
        if self._notify:
            self._notify.close()
        self._notify = None

    def _cover(self, folders: frozenset[str]) -> None:
        from watchfiles._rust_notify import RustNotify

        self.close()
        self._folders, real = folders, real_folders(self._root, folders)
        try:
            self._notify = RustNotify(list(real), False, False, 0, False, True)
        except FileNotFoundError:
            self._folders = None
            self.stop.wait(_QUIET_MS / 1000)
        except (OSError, RuntimeError, UnicodeError) as error:
            _say_once(str(error).partition(" about [")[0])


def real_folders(root: Path, names: Collection[str]) -> set[str]:
    """Parents first, so that no symlink is passed through. The names may be an agent's."""
    found = {root}
    for name in sorted(map(PurePosixPath, names), key=lambda name: len(name.parts)):
        if ".." not in name.parts and (folder := root / name).parent in found:
            with suppress(OSError):
                if stat.S_ISDIR(os.lstat(folder).st_mode):
                    found.add(folder)
    return set(map(str, found))


@cache
def _say_once(cause: str) -> None:
    log.warning(
        "Cannot watch for saves (%s), so some edits are seen only at each look."
        " On Linux, raise fs.inotify.max_user_watches and max_user_instances.",
        cause.rstrip("."),
    )
