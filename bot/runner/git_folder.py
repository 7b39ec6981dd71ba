"""Keeps a shared checkout's .git safe to run git in, though agents can write to it."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bot.errors import LanddeskError
from bot.git.program import Git, decoded
from bot.git.repository import Repository
from bot.runner.paths import within

_FOLDERS = (
    *("hooks", "info", "objects/info", "modules", "worktrees", "remotes", "branches"),
    *("refs/landdesk", "logs/refs/landdesk", "refs/replace"),
)
_LOGIN = re.compile(r"https?://[^/\s]*@|^http\.(\S*\.)?extraheader\n", re.IGNORECASE)
_USE_A_CLONE = 'Set workspace = "worktree" for this project.'


@dataclass(frozen=True)
class GitFolder:
    checkout: Path
    common: Path
    own: Path
    """The same as `common`, unless the checkout is a linked worktree."""

    @classmethod
    def of(cls, repository: Repository) -> "GitFolder":
        own = os.fsdecode(repository.git.raw("rev-parse", "--absolute-git-dir")).rstrip("\n")
        return cls(repository.folder, repository.git_dir, Path(own).resolve())

    def check(self) -> None:
        if self.checkout == self.common:
            raise LanddeskError(f"{self.common} has no checkout to share. {_USE_A_CLONE}")
        if link := next(self._symlinks(), None):
            raise LanddeskError(f"{link} is a symlink, which an agent could swap. {_USE_A_CLONE}")
        for origin, setting in self._settings():
            if within(origin, (self.checkout, self.common)) and _LOGIN.search(setting):
                raise LanddeskError(
                    f"{origin} holds a login that agents could read. {_USE_A_CLONE}"
                )

    def protect(self) -> list[Path]:
        """What must be read-only. What is missing is made, or an agent could make it."""
        included, hooks = self._named_in_settings()
        folders = [*(self.common / name for name in _FOLDERS), *hooks]
        for folder in folders:
            folder.mkdir(parents=True, exist_ok=True)
        # Git takes its config from wherever `commondir` points. This one points at itself.
        stand_ins = {self.common / "commondir": ".\n", self.own / "config.worktree": ""}
        stand_ins |= dict.fromkeys(included, "")
        for file, text in stand_ins.items():
            if not os.path.lexists(file):
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(text)
        pointers = [self.checkout / ".git", self.own / "commondir", self.own / "gitdir"]
        files = [self.common / "config", *stand_ins, *filter(Path.is_file, pointers)]
        return [*folders, *files]

    def worktrees_inside(self) -> list[Path]:
        """The bot runs git in every worktree, so agents must not get at their .git files."""
        pointers = self.common.glob("worktrees/*/gitdir")
        trees = (Path(file.parent, os.fsdecode(file.read_bytes()).strip()) for file in pointers)
        return [folder for tree in trees for folder in self._in_reach(tree.parent)]

    def sweep(self) -> None:
        """Takes away what no mount can prevent."""
        for link in self._symlinks():
            link.unlink(missing_ok=True)
        # With .git spoiled, git would take a checkout that has these for a bare repository.
        head = self.checkout / "HEAD"
        parts = (self.checkout / name for name in ("objects", "commondir"))
        if (head.is_symlink() or head.is_file()) and any(map(os.path.lexists, parts)):
            head.unlink(missing_ok=True)

    def _symlinks(self) -> Iterator[Path]:
        read_only = {str(self.common / name) for name in _FOLDERS}
        waiting = list({str(self.common), str(self.own)})
        while waiting:
            try:
                entries = list(os.scandir(waiting.pop()))
            except (FileNotFoundError, NotADirectoryError):
                continue
            for entry in entries:
                if entry.is_symlink():
                    yield Path(entry.path)
                elif entry.is_dir() and entry.path not in read_only:
                    waiting.append(entry.path)

    def _settings(self) -> Iterator[tuple[Path, str]]:
        """Each file that git reads here, with each "key, newline, value" in it."""
        listing = decoded(Git(self.checkout).raw("config", "-z", "--list", "--show-origin"))
        words = listing.split("\0")
        for origin, setting in zip(words[::2], words[1::2], strict=False):
            if origin.startswith("file:"):
                yield self.checkout / origin.removeprefix("file:"), setting

    def _named_in_settings(self) -> tuple[list[Path], list[Path]]:
        """The included config files and the hook folders that lie within an agent's reach."""
        included, hooks = [], []
        for origin, setting in self._settings():
            key, _, value = setting.partition("\n")
            if key.startswith("include") and key.endswith(".path"):
                included += self._in_reach(origin.parent / Path(value).expanduser())
            elif key == "core.hookspath":
                hooks += self._in_reach(self.checkout / Path(value).expanduser())
        return included, hooks

    def _in_reach(self, path: Path) -> list[Path]:
        plain = Path(os.path.normpath(path))
        return [plain] if within(plain.parent, (self.checkout, self.common)) else []
