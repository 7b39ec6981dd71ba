"""A clone's snapshots: taken in its sandbox, checked, and left beside it for any process."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from bot.errors import LanddeskError
from bot.runner import importing
from bot.runner.paths import write_whole
from bot.runner.room_git import Repeater, RoomGit
from bot.runner.snapshot import SCRIPT, Snapshot
from bot.runner.store import Store
from bot.runner.threads import in_thread

FILE = "snapshot"
"""In the task's folder, where its agent cannot write. Absent while nothing is uncommitted."""


class CloneSnapshots:
    def __init__(
        self, git: RoomGit, store: Store, copied: Sequence[str], set_up: Mapping[str, str]
    ) -> None:
        """Blocks."""
        self._store, self._copied = store, copied
        self._file = store.folder.with_name(FILE)
        omitted = {path: _blob(change) for path, change in set_up.items()}
        omitted |= dict.fromkeys(copied, "any")
        pairs = (word for path, blob in omitted.items() for word in (blob, path))
        self._script = Repeater(git, SCRIPT, " ".join(store.given()), *pairs)

    async def take(self) -> Snapshot:
        try:
            return Snapshot.parse(await self._script.run())
        except LanddeskError as error:
            return Snapshot(problem=str(error))

    async def keep(self, snapshot: Snapshot) -> None:
        await in_thread(self._keep, snapshot)

    async def aclose(self) -> None:
        await self._script.aclose()

    def _keep(self, snapshot: Snapshot) -> None:
        if snapshot.is_clean:
            self._file.unlink(missing_ok=True)
            return
        try:
            if not snapshot.problem:
                importing.examine(self._store, snapshot.commit, snapshot.pack, self._copied)
        except (LanddeskError, OSError) as error:
            snapshot = Snapshot(problem=str(error).rstrip("."))
        facts = json.dumps([snapshot.commit, sorted(snapshot.paths), snapshot.problem])
        write_whole(self._file, f"{facts}\n{os.fsdecode(snapshot.pack)}", 0o600)


def kept_in(task_folder: Path) -> Snapshot:
    try:
        facts, _, pack = (task_folder / FILE).read_bytes().partition(b"\n")
    except FileNotFoundError:
        return Snapshot()
    commit, paths, problem = json.loads(facts)
    return Snapshot("", commit, frozenset(paths), problem, pack=pack)


def _blob(change: str) -> str:
    return "" if change.startswith("D") else change.split()[-1]
