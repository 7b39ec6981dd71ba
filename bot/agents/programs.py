"""Finds a harness's program, and the files that its command names."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.config.settings import Agent
from bot.errors import BadInput
from bot.runner import toolchains


@dataclass(frozen=True)
class Program:
    argv: tuple[str, ...]
    installs: tuple[Path, ...]
    """What its arguments need, as in `node /opt/agent.js`. The runner sees to the program's own."""


def locate(agent: Agent, command: Sequence[str], fix: str) -> Program:
    # Unlike Path's, these leave other words alone, and accept one too long to be a file's name.
    name, *arguments = map(os.path.expanduser, command)
    files = [Path(word) for word in filter(os.path.isfile, arguments) if word.startswith("/")]
    installs = tuple(needed for file in files for needed in toolchains.install(file))
    if "/" in name and not name.startswith("/"):
        # It is in the repository, so only the room can tell whether it exists.
        return Program((name, *arguments), installs)
    path = agent.env.get("PATH") or os.pathsep.join(map(str, toolchains.search_path()))
    if not (found := shutil.which(name, path=path)):
        raise BadInput(f"{name} is not installed, or is not on PATH. {fix}")
    return Program((found, *arguments), installs)
