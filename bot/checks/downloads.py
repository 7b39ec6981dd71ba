"""Keeps what installs download, in a way that one change cannot easily spoil for another.

A run works on its own copy of the downloads. The first run to install a given set of dependency
files leaves its copy behind before its check starts, and nothing writes to that one again.
"""

import asyncio
import re
import secrets
import shlex
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bot.checks.check import Check, Plan, digest
from bot.git.program import Git
from bot.runner.paths import delete, exists
from bot.runner.room import Room
from bot.runner.runner import Runner

KEPT_SETS = 12
KEPT_SECONDS = 7 * 86400
COPY_SECONDS = 300

_CACHES = {
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "POETRY_CACHE_DIR": "poetry",
    "PDM_CACHE_DIR": "pdm",
    "npm_config_cache": "npm",
    "YARN_GLOBAL_FOLDER": "yarn-berry",
    "YARN_CACHE_FOLDER": "yarn",
    "PNPM_HOME": "pnpm",
    "COREPACK_HOME": "corepack",
    "BUN_INSTALL_CACHE_DIR": "bun",
    "GOMODCACHE": "go",
    "COMPOSER_CACHE_DIR": "composer",
}
_FOLDERS = ("downloads", ".cargo/registry", ".cargo/git")
_COPY = f"""
from={{}} to={{}}
for part in {" ".join(_FOLDERS)}; do
    [ -d "$from/$part" ] || continue
    mkdir -p "$to/$part"
    if ! cp -RPp "$from/$part/." "$to/$part"; then rm -rf "$to/$part"; exit 1; fi
done
"""
_DEPENDENCY_FILE = re.compile(
    r"(^|/)((setup|hatch_build|build|noxfile)\.py|(pyproject|Cargo|uv|poetry)\.toml|setup\.cfg"
    r"|tox\.ini|(package|composer)\.json|[^/]*[.-]lock(\.\w+|b)?|go\.(mod|sum)|Pipfile|Gemfile"
    r"|\.(npmrc|yarnrc|pnpmfile|pre-commit-config)[^/]*|\.yarn/.*|\.cargo/.*"
    r"|[^/]*(requirements|constraints).*\.(txt|in))$"
)


def dependency_state(git: Git, plan: Plan, commit: str) -> str:
    """Differs between commits whose installs may do different things."""
    listing = git.text("ls-tree", "-r", "-z", "--full-tree", commit).split("\0")[:-1]
    entries = (entry.split("\t", 1) for entry in listing)
    return digest([e for e in entries if e[1] in plan.files or _DEPENDENCY_FILE.search(e[1])])


class Downloads:
    def __init__(
        self, runner: Runner, room: Room, shelf: Path, state: str, plan: Plan, check: Check
    ) -> None:
        installs = list(map(vars, check.installs))
        self._runner, self._room = runner, room
        self._kept = shelf / digest([state, plan.setup, installs, check.setup])
        own = room.home / "downloads"
        self.env = {name: str(own / folder) for name, folder in _CACHES.items()}

    async def borrow(self) -> None:
        """A copy that fails costs only time: the installs download again."""
        if await asyncio.to_thread(self._kept.is_dir):
            room = replace(self._room, readable=(*self._room.readable, self._kept))
            await self._copy(self._kept, room.home, room)

    async def leave(self) -> None:
        if not await asyncio.to_thread(self._has_news):
            return
        draft = self._kept.with_name(f"draft-{secrets.token_hex(8)}")
        await asyncio.to_thread(draft.mkdir, parents=True)
        try:
            room = replace(self._room, writable=(*self._room.writable, draft))
            if await self._copy(room.home, draft, room):
                with suppress(OSError):  # Another run got there first.
                    await asyncio.to_thread(draft.rename, self._kept)
        finally:
            await asyncio.to_thread(delete, draft)

    def _has_news(self) -> bool:
        return not self._kept.is_dir() and any(exists(self._room.home / f) for f in _FOLDERS)

    async def _copy(self, source: Path, target: Path, room: Room) -> bool:
        """Inside the sandbox, since an install may have left links to anywhere."""
        script = _COPY.format(*(shlex.quote(str(folder)) for folder in (source, target)))
        return (await self._runner.shell(script, room, COPY_SECONDS)).status == 0


def forget_old(shelf: Path, most: int | None = KEPT_SETS) -> None:
    """Deletes the folders in it that are a week old, and all but the `most` newest."""
    with suppress(OSError):
        ages = {kept: time.time() - kept.stat().st_mtime for kept in shelf.iterdir()}
        newest = sorted(ages, key=ages.__getitem__)[:most]
        for kept, age in ages.items():
            if kept not in newest or age > KEPT_SECONDS:
                delete(kept)
