"""Keeps a shared checkout's .git safe to run git in, though agents can write to it."""

import json
import os
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bot.errors import LanddeskError
from bot.git.repository import Repository
from bot.runner.git_settings import GitSettings
from bot.runner.paths import trail, write_whole
from bot.runner.patrol import Unprotected

_FOLDERS = (
    *("hooks", "info", "objects/info", "modules", "worktrees", "remotes", "branches"),
    *("refs/landdesk", "logs/refs/landdesk", "refs/replace"),
)
_ITSELF = "./\n"
"""Git takes its config from wherever a `commondir` file points. libgit2 needs the slash."""
_USE_A_CLONE = 'Set workspace = "worktree" for this project.'


@dataclass(frozen=True)
class GitFolder:
    checkout: Path
    common: Path
    own: Path
    """The same as `common`, unless the checkout is a linked worktree."""
    protected: dict[Path, str | None]
    """What must be read-only, and a file's content in case it is missing. None marks a folder."""

    @classmethod
    def survey(cls, repository: Repository) -> "GitFolder":
        checkout, common = repository.folder, repository.git_dir
        if checkout == common:
            raise LanddeskError(f"{common} has no checkout to share. {_USE_A_CLONE}")
        settings = GitSettings(repository)
        if logins := settings.files_with_logins():
            raise LanddeskError(f"{logins[0]} holds a login that agents could read. {_USE_A_CLONE}")
        answer = repository.git.raw("rev-parse", "--absolute-git-dir")
        own = Path(os.fsdecode(answer).rstrip("\n")).resolve()
        pointers = filter(Path.is_file, (checkout / ".git", own / "commondir", own / "gitdir"))
        files = (common / "config", common / "config.worktree", own / "config.worktree")
        protected: dict[Path, str | None] = {
            **dict.fromkeys([*(common / name for name in _FOLDERS), *settings.hook_folders()]),
            **dict.fromkeys([*files, *pointers, *settings.included_files()], ""),
            common / "commondir": _ITSELF,
        }
        return cls(checkout, common, own, protected)

    def saved(self) -> str:
        paths = (self.checkout, self.common, self.own)
        return json.dumps([paths, list(self.protected.items())], default=str)

    @classmethod
    def load(cls, saved: str) -> "GitFolder":
        (checkout, common, own), protected = json.loads(saved)
        return cls(Path(checkout), Path(common), Path(own), {Path(p): t for p, t in protected})

    def refuse_symlinks(self) -> None:
        """The user's own, which the patrol would take for an agent's and delete."""
        if link := next(self._symlinks(), None):
            raise LanddeskError(f"{link} is a symlink, which an agent could swap. {_USE_A_CLONE}")

    def worktrees_inside(self) -> list[Path]:
        """The bot runs git in every worktree, so agents must not get at their .git files."""
        folders = []
        for file in self.common.glob("worktrees/*/gitdir"):
            pointer = file.parent / os.fsdecode(file.read_bytes()).strip()
            folders.append(Path(os.path.normpath(pointer)).parent)
        return [folder for folder in folders if self.checkout in folder.parents]

    def patrol(self, hidden: Collection[Path]) -> None:
        """Takes away what no mount can prevent, and makes what an agent otherwise could."""
        for link in self._symlinks():
            link.unlink(missing_ok=True)
        # With .git spoiled, git would take a checkout that has these for a bare repository.
        head = self.checkout / "HEAD"
        parts = (self.checkout / name for name in ("objects", "commondir"))
        if (head.is_symlink() or head.is_file()) and any(map(os.path.lexists, parts)):
            head.unlink(missing_ok=True)
        for path, content in self.protected.items():
            if not os.path.lexists(path) and not trail(path)[0]:
                _make(path, content)
        if added := [tree for tree in self.worktrees_inside() if tree not in hidden]:
            raise Unprotected(added[0], "added")

    def _symlinks(self) -> Iterator[Path]:
        read_only = {str(self.common / name) for name in _FOLDERS}
        waiting = list({str(self.common), str(self.own)})
        while waiting:
            for entry in _entries(waiting.pop()):
                if entry.is_symlink():
                    yield Path(entry.path)
                elif entry.is_dir() and entry.path not in read_only:
                    waiting.append(entry.path)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    """Git may be deleting the folder, and an agent may have closed it to hide a symlink."""
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
            Path(folder).chmod(Path(folder).stat().st_mode | stat.S_IRWXU)
        return list(os.scandir(folder))
    return []


def _make(path: Path, content: str | None) -> None:
    (path if content is None else path.parent).mkdir(parents=True, exist_ok=True)
    if content is not None:
        write_whole(path, content)
