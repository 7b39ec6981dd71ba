"""Finds a harness's program, and the folders it needs in order to start inside a sandbox."""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.errors import BadInput


@dataclass(frozen=True)
class Program:
    argv: tuple[str, ...]
    installs: tuple[Path, ...]


def locate(command: Sequence[str], fix: str) -> Program:
    name, *arguments = (os.path.expanduser(word) for word in command)  # noqa: PTH111
    scripts = [path for path in map(Path, arguments) if path.is_absolute() and _is_file(path)]
    installs = [install for script in scripts for install in _installs(script)]
    if "/" in name and not name.startswith("/"):
        # It is in the repository, so only the room can tell whether it exists.
        return Program((name, *arguments), tuple(installs))
    found = shutil.which(name, path=_users_path())
    if not found:
        raise BadInput(f"{name} is not installed, or is not on PATH. {fix}")
    installs += _installs(Path(found))
    return Program((found, *arguments), tuple(dict.fromkeys(installs)))


def _users_path() -> str:
    """A bare `python` must not mean the one in Landdesk's virtualenv."""
    own = Path(sys.prefix, "bin") if sys.prefix != sys.base_prefix else None
    folders = map(Path, os.get_exec_path())
    return os.pathsep.join(str(path) for path in folders if path.is_absolute() and path != own)


def _is_file(path: Path) -> bool:
    # Unlike Path.is_file, this accepts an argument too long to be a file's name.
    return os.path.isfile(path)  # noqa: PTH113


def _installs(program: Path) -> Iterator[Path]:
    """Its package tree or virtualenv, else the one file: its folder may be somebody's home."""
    for path in dict.fromkeys([program, program.resolve()]):
        trees = [parent for parent in path.parents if parent.name == "node_modules"]
        prefix = path.parent.parent
        if trees:
            yield trees[-1]
        elif (prefix / "pyvenv.cfg").is_file():
            yield prefix
            yield from _installs((prefix / "bin/python").resolve()) if path.name != "python" else ()
        elif path.name.startswith("python") and any(prefix.glob("lib/python3*/os.py")):
            yield prefix
        else:
            yield path
