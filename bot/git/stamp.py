"""Tells without starting git that a repository's refs, worktrees and settings are as they were."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from bot.git.program import Git

LONGEST_SECONDS = 60
"""The most that a change made behind git's back goes unseen, such as a ref edited in place."""
_TICK_NS, _COARSE_TICK_NS = 20 * 10**6, 2 * 10**9

_Mark = tuple[int, int, int] | None


class Stamp:
    def __init__(self, places: Callable[[], Iterable[Path]]) -> None:
        self._places = places
        self._last: tuple[object, float, list[str], list[_Mark]] | None = None

    def current(self) -> object:
        """The same object for as long as none of the places has changed."""
        if last := self._last:
            token, at, paths, marks = last
            if 0 <= time.time() - at < LONGEST_SECONDS and list(map(_mark, paths)) == marks:
                return token
        token, now = object(), time.time_ns()
        paths = list(map(str, self._places()))
        marks = list(map(_mark, paths))
        is_settled = not any(_may_change_unseen(mark[0], now) for mark in marks if mark)
        self._last = (token, now / 10**9, paths, marks) if is_settled else None
        return token


def places_in(git_dir: Path, git: Git) -> Iterator[Path]:
    """Git replaces a ref, HEAD or the index by renaming, which shows on the folder."""
    yield from (git_dir, git_dir / "reftable", git_dir / "worktrees")
    yield from (Path(folder) for folder, _, _ in os.walk(git_dir / "refs", followlinks=True))
    for own in git_dir.glob("worktrees/*"):
        yield from (own, own / "reftable", own / "gitdir")
        with suppress(OSError):
            yield own / os.fsdecode((own / "gitdir").read_bytes().rstrip(b"\n"))
    yield from (Path.home() / ".gitconfig", own_folder() / "config")
    origins = git.run("config", "-z", "--list", "--name-only", "--show-origin").out.split(b"\0")
    files = {origin.removeprefix(b"file:") for origin in origins if origin.startswith(b"file:")}
    yield from (git.folder / os.fsdecode(file) for file in files)


def own_folder() -> Path:
    """Where git looks for the user's own settings and attributes."""
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git")


def _mark(path: str) -> _Mark:
    try:
        found = os.stat(path)  # noqa: PTH116 - a Path takes three times as long
    except OSError:
        return None
    return found.st_ctime_ns, found.st_size, found.st_ino


def _may_change_unseen(changed_ns: int, now_ns: int) -> bool:
    """A second change within one tick of the file system's clock leaves the same time."""
    return now_ns - changed_ns < (_TICK_NS if changed_ns % 10**7 else _COARSE_TICK_NS)
