"""One commit's files, read from git objects. What cannot be read becomes a stated problem."""

import json
import posixpath
import tomllib
from collections.abc import Callable
from typing import Any

from bot.checks.discovery.documents import parse_yaml, table
from bot.git.program import Git, decoded

LARGEST_FILE = 256_000
MOST_BYTES = 2_000_000
MOST_FILES = 400
MOST_STEPS = 50_000

_NOT_OURS = {"node_modules", "vendor", "fixtures", "__fixtures__", "examples", "test", "tests"}


class TooMuch(Exception):
    """Discovery as a whole met a limit, which the message names."""


class Files:
    def __init__(self, git: Git, commit: str) -> None:
        self._git = git
        self._entries: dict[str, list[str]] = {}
        listing = git.text("ls-tree", "-r", "-l", "-z", "--full-tree", "--end-of-options", commit)
        for entry in listing.split("\0")[:-1]:
            facts, path = entry.split("\t", 1)
            if " blob " in facts:
                self._entries[path] = facts.split()
        self._texts: dict[str, str] = {}
        self._tables: dict[str, dict[str, Any]] = {}
        self._bytes = self._steps = 0
        self.problems: dict[str, str] = {}

    def __contains__(self, path: str) -> bool:
        return path in self._entries

    def inside(self, folder: str) -> list[str]:
        """The files directly in a folder."""
        return [path for path in self._entries if path.rpartition("/")[0] == folder]

    def has_folder(self, folder: str) -> bool:
        return not folder or any(path.startswith(folder + "/") for path in self._entries)

    def named(self, name: str) -> list[str]:
        """Outside folders that hold other people's code or samples."""
        found = (path for path in self._entries if path.rpartition("/")[2] == name)
        return [path for path in found if _NOT_OURS.isdisjoint(path.split("/"))]

    def first(self, folder: str, *names: str) -> str:
        return next((path for name in names if (path := joined(folder, name)) in self), "")

    def nearest(self, folder: str, *names: str) -> str:
        """In this folder or one above it."""
        while not (found := self.first(folder, *names)) and folder.strip("/"):
            folder = posixpath.dirname(folder)
        return found

    def text(self, path: str) -> str:
        if path not in self._texts and path in self:
            self._texts[path] = ""  # So that a loop of links ends.
            self._texts[path] = self._read(path)
        return self._texts.get(path, "")

    def yaml(self, path: str) -> dict[str, Any]:
        return self._parsed(path, parse_yaml)

    def json(self, path: str) -> dict[str, Any]:
        return self._parsed(path, json.loads)

    def toml(self, path: str) -> dict[str, Any]:
        return self._parsed(path, tomllib.loads)

    def unread(self, path: str, why: object) -> None:
        self.problems.setdefault(path, f"{path} could not be read: {why}.")

    def spend(self, steps: int = 1) -> None:
        """Matrices, includes and scripts that call scripts multiply what small files hold."""
        self._steps += steps
        if self._steps > MOST_STEPS:
            raise TooMuch(f"{MOST_STEPS:,} steps")

    def _read(self, path: str) -> str:
        mode, _, blob, size = self._entries[path]
        if not size.isdigit() or int(size) > LARGEST_FILE:
            limit = f"it is larger than the limit of {LARGEST_FILE // 1000} kB"
            self.unread(path, limit if size.isdigit() else "git lacks its content")
            return ""
        self._bytes += int(size)
        if self._bytes > MOST_BYTES or len(self._texts) > MOST_FILES:
            raise TooMuch(f"{MOST_FILES} files or {MOST_BYTES // 1_000_000} MB")
        content = decoded(self._git.raw("cat-file", "blob", blob))
        if mode == "120000":
            return self.text(joined(posixpath.dirname(path), content))
        return content.removeprefix("\ufeff").replace("\r\n", "\n")

    def _parsed(self, path: str, parse: Callable[[str], Any]) -> dict[str, Any]:
        if path not in self._tables:
            self._tables[path] = {}
            try:
                if content := self.text(path):
                    self._tables[path] = table(parse(content))
            except (ValueError, RecursionError) as error:
                self.unread(path, error)
        return self._tables[path]


def joined(folder: str, path: str) -> str:
    """A path from the top of the repository, which is itself the empty string."""
    for top in ("$GITHUB_WORKSPACE", "${GITHUB_WORKSPACE}", "$CI_PROJECT_DIR", "${CI_PROJECT_DIR}"):
        if path.startswith(top):
            folder, path = "", "." + path.removeprefix(top)
    whole = posixpath.normpath(posixpath.join(folder, path))
    return "" if whole == "." else whole
