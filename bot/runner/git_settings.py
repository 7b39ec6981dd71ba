"""What a shared checkout's git config names, and whether agents may see it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from bot.git.program import Git, decoded
from bot.git.repository import Repository
from bot.runner.paths import within

_LOGIN = re.compile(r"https?://[^/\s]*@|^http\.(\S*\.)?extraheader\n", re.IGNORECASE)


class GitSettings:
    def __init__(self, repository: Repository) -> None:
        self._checkout = repository.folder
        self._reach = (repository.folder, repository.git_dir)
        words = decoded(Git(self._checkout).raw("config", "-zl", "--show-origin")).split("\0")
        self._entries = [
            (self._checkout / origin.removeprefix("file:"), setting)
            for origin, setting in zip(words[::2], words[1::2], strict=False)
            if origin.startswith("file:")
        ]

    def files_with_logins(self) -> list[Path]:
        found = (file for file, setting in self._entries if _LOGIN.search(setting))
        return [file for file in found if within(file, self._reach)]

    def included_files(self) -> list[Path]:
        named = self._values(r"include(if\..*)?\.path")
        return self._in_reach(file.parent / path for file, path in named)

    def hook_folders(self) -> list[Path]:
        return self._in_reach(self._checkout / path for _, path in self._values(r"core\.hookspath"))

    def _values(self, keys: str) -> Iterator[tuple[Path, Path]]:
        for file, setting in self._entries:
            key, _, value = setting.partition("\n")
            if re.fullmatch(keys, key):
                yield file, Path(value).expanduser()

    def _in_reach(self, paths: Iterator[Path]) -> list[Path]:
        plain = (Path(os.path.normpath(path)) for path in paths)
        return [path for path in plain if within(path.parent, self._reach)]
