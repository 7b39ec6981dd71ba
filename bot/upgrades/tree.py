"""The files of one commit, read as data."""

import codecs
import json
import posixpath
import tomllib
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any

from bot.git import blobs
from bot.git.program import Git

LARGEST_FILE = 64 * 2**20

MALFORMED = (ValueError, TypeError, KeyError, AttributeError, RecursionError)
"""What picking apart a damaged manifest raises."""


def beside(path: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), name))


def encoding(content: bytes) -> str:
    """One that keeps a BOM as a character, so that an edited file keeps it too."""
    marks = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
    return marks.get(content[:2], "utf-8")


class Tree:
    def __init__(self, git: Git, commit: str) -> None:
        self._git = git
        listing = git.text("ls-tree", "-rlz", "--full-tree", commit).split("\0")[:-1]
        entries = (entry.split("\t", 1) for entry in listing)
        self.files = {path: facts.split()[2:] for facts, path in entries if facts.startswith("100")}
        """The blob and size of each ordinary file."""
        self._read: dict[str, bytes] = {}
        self._documents: dict[str, Any] = {}

    def content(self, path: str) -> bytes:
        """Empty for a file that is not there."""
        if path in self.files and path not in self._read:
            blob, size = self.files[path]
            if int(size) > LARGEST_FILE:
                raise ValueError(f"{path} is over {LARGEST_FILE >> 20} MiB")
            self._read[path] = blobs.contents(self._git, [blob])[blob]
        return self._read.get(path, b"")

    def text(self, path: str) -> str:
        content = self.content(path)
        text = content.decode(encoding(content), errors="replace")
        return text.removeprefix("\ufeff").replace("\r\n", "\n")

    def toml(self, path: str) -> Any:
        return self._parsed(path, tomllib.loads)

    def json(self, path: str) -> Any:
        return self._parsed(path, json.loads)

    def yaml(self, path: str) -> Any:
        from bot.checks.discovery.documents import parse_yaml

        return self._parsed(path, parse_yaml) or {}

    def upwards(self, path: str, name: str) -> list[str]:
        """The files of that name beside a path and above it, nearest first."""
        places = (str(folder / name) for folder in PurePosixPath(path).parents)
        return [place for place in places if place in self.files]

    def members(self, root: str, globs: Sequence[str]) -> Iterator[str]:
        """A workspace's manifests, the root's first. A glob that starts with ! leaves some out."""

        def named(path: str, glob: str) -> bool:
            pattern = beside(root, f"{glob}/{posixpath.basename(root)}")
            if "**" in pattern:
                return fnmatchcase(path, pattern.replace("**/", "*"))
            return path.count("/") == pattern.count("/") and fnmatchcase(path, pattern)

        yield root
        for path in self.files:
            if path.endswith("/" + posixpath.basename(root)) and path != root:
                found = [glob for glob in globs if named(path, glob.removeprefix("!"))]
                if found and not any(glob.startswith("!") for glob in found):
                    yield path

    def _parsed(self, path: str, parse: Any) -> Any:
        if path in self.files and path not in self._documents:
            try:
                self._documents[path] = parse(self.text(path))
            except ValueError as error:
                raise ValueError(f"{path}: {error}") from None
        return self._documents.get(path, {})
