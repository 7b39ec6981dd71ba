"""A user's repository, opened so that reading and merging cannot write to it."""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

from bot.errors import BadInput
from bot.git.program import Git, GitError, as_lines, decoded
from bot.git.refs import Ref, Worktree, list_refs, list_worktrees
from bot.git.stamp import Stamp, places_in
from bot.memo import Memo, Value
from bot.temporary import temporary_folder

OLDEST_GIT = (2, 39)


@cache
def git_version() -> str:
    version = Git(Path("/")).text("version").strip()
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
        raise GitError(f"Landdesk needs git 2.39 or later, and found {version}.")
    return version


class Repository:
    def __init__(self, path: Path) -> None:
        git_version()
        if not path.is_dir():
            raise BadInput(f"{path} is not a folder.")
        found = Git(path).run(
            "rev-parse", "--path-format=absolute", "--git-common-dir", "--show-toplevel"
        )
        # A bare repository prints the first answer and fails on the second.
        git_dir, *top = os.fsdecode(found.out).splitlines() or [""]
        if not git_dir:
            if "not a git repository" in found.complaint:
                raise BadInput(f"{path} is not a git repository.")
            raise GitError(f"Cannot open {path}: {found.complaint}")
        self.git_dir = Path(git_dir).resolve()
        self.folder = Path(top[0]).resolve() if top else self.git_dir
        self._overlay = temporary_folder()
        self.git = self._writing_to(self._overlay.name)
        """Objects that this writes last as long as the process."""
        self._stamp = Stamp(partial(places_in, self.git_dir, self.git))
        self._memo = Memo()

    @property
    def main_folder(self) -> Path:
        return self.git_dir.parent if self.git_dir.name == ".git" else self.folder

    @property
    def folders(self) -> tuple[Path, ...]:
        """Each path by which a config may name it."""
        return self.folder, self.main_folder, self.git_dir

    @property
    def intact(self) -> bool:
        return self.git_dir.is_dir() and Path(self._overlay.name).is_dir()

    @contextmanager
    def scratch(self) -> Iterator[Git]:
        """A git whose new objects are thrown away afterwards."""
        with temporary_folder() as folder:
            yield self._writing_to(folder, self._overlay.name)

    def unless_changed(self, question: str, ask: Callable[[], Value], *facts: object) -> Value:
        """Asks again only once a ref, a worktree, an index, a setting or a fact has changed."""
        return self._memo.of(question, ask, self._stamp.current(), *facts)

    def refs(self) -> list[Ref]:
        return self.unless_changed("refs", partial(list_refs, self.git))

    def worktrees(self) -> list[Worktree]:
        return self.unless_changed("worktrees", partial(list_worktrees, self.git))

    def settings(self) -> dict[str, str]:
        """The git settings that Landdesk goes by."""
        return self.unless_changed("settings", self._read_settings)

    def commit(self, revision: str) -> str | None:
        found = self.git.run(
            "rev-parse", "-q", "--verify", "--end-of-options", revision + "^{commit}"
        )
        return None if found.status else decoded(found.out).strip()

    def _read_settings(self) -> dict[str, str]:
        wanted = r"^(merge\.|diff\.|remote\..*\.url$|user\.email$|init\.defaultbranch$)"
        entries = decoded(self.git.run("config", "-z", "--get-regexp", wanted).out).split("\0")
        return {key: value for key, _, value in (e.partition("\n") for e in entries) if key}

    def _writing_to(self, folder: str, *readable: str) -> Git:
        stores = [str(self.git_dir / "objects"), *readable]
        quoted = ":".join(json.dumps(store, ensure_ascii=False) for store in stores)
        return Git(
            self.folder,
            {"GIT_OBJECT_DIRECTORY": folder, "GIT_ALTERNATE_OBJECT_DIRECTORIES": quoted},
        )


def write_commits(git: Git, trees_and_parents: Sequence[tuple[str, str]]) -> list[str]:
    """Stand-in commits, whose ids depend on nothing but the tree and the parent."""
    nobody = "Landdesk <> 0 +0000"
    with temporary_folder() as folder:
        files = [Path(folder, str(number)) for number in range(len(trees_and_parents))]
        for file, (tree, parent) in zip(files, trees_and_parents, strict=True):
            file.write_text(
                f"tree {tree}\nparent {parent}\nauthor {nobody}\ncommitter {nobody}\n\n"
            )
        return git.text(
            *("hash-object", "-w", "-t", "commit", "--no-filters", "--stdin-paths"),
            stdin=as_lines(map(str, files)),
        ).split()
