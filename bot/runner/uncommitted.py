"""Which uncommitted files in a shared checkout appeared or changed while a task's agent worked."""

import json
from contextlib import suppress
from pathlib import Path

from bot.git.program import Git
from bot.runner.committing import DEBRIS
from bot.runner.paths import write_whole
from bot.runner.room_git import fields

_STATUS = ("status", "--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules")


class Uncommitted:
    def __init__(self, checkout: Path, folder: Path) -> None:
        self._checkout = checkout
        self._before, self._left = folder / "dirty-before.json", folder / "left.json"

    def begin_turn(self) -> None:
        """A turn that a crash cut short goes on with the record that it began with."""
        if self._before.exists() and not self._left.exists():
            return
        left = json.loads(self._left.read_text()) if self._left.exists() else []
        others = {path: stamp for path, stamp in self._stamps().items() if path not in left}
        shared = {path: stamp for path, stamp in self.others().items() if path in left}
        write_whole(self._before, json.dumps(others | shared))
        self._left.unlink(missing_ok=True)

    def others(self) -> dict[str, str]:
        """Files that held somebody else's edits first."""
        return dict(json.loads(self._before.read_text())) if self._before.exists() else {}

    def end_turn(self) -> list[str]:
        before = self.others()
        left = [path for path, stamp in self._stamps().items() if before.get(path) != stamp]
        write_whole(self._left, json.dumps(left))
        return left

    def _stamps(self) -> dict[str, str]:
        stamps = {}
        for entry in fields(Git(self._checkout).raw(*_STATUS)):
            if set(DEBRIS).isdisjoint(entry[3:].split("/")):
                stamps[path := entry[3:]] = "deleted"
                with suppress(OSError):
                    facts = (self._checkout / path).lstat()
                    stamps[path] = f"{facts.st_mtime_ns} {facts.st_size}"
        return stamps
