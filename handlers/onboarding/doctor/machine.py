"""Git, the disk, the journal and the sandbox."""

import asyncio
import shlex
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from bot.config.settings import Config
from bot.config.tokens import token_file
from bot.errors import LanddeskError
from bot.git.repository import OLDEST_GIT, git_version
from bot.journal import lock
from bot.journal.migrations import MIGRATIONS
from bot.runner.room import Room
from bot.runner.runner import Runner
from bot.runner.workspace import mounts
from handlers.onboarding.doctor.probe import SECONDS, Probe
from handlers.onboarding.results import Result

LEAST_FREE_BYTES = 10**9


def probes(config: Config, state: Path) -> list[Probe]:
    oldest = ".".join(map(str, OLDEST_GIT))
    writable = "Make it writable, or set LANDDESK_HOME or TMPDIR to a folder that is."
    return [
        Probe("git", _git, f"Install git {oldest} or later."),
        Probe("disk", partial(_disk, config, state), writable),
        Probe("journal", partial(_journal, state), writable),
        Probe("sandbox", partial(_sandbox, config, state), "See docs/containment.md."),
    ]


@contextmanager
def empty_room(config: Config) -> Iterator[Room]:
    """With every project's mounts, so that it can read whatever any agent can."""
    readable = tuple(path for project in config.projects.values() for path in mounts(project))
    with tempfile.TemporaryDirectory(prefix="landdesk-", ignore_cleanup_errors=True) as scratch:
        Path(scratch, "work").mkdir()
        yield Room(Path(scratch, "work"), Path(scratch, "home"), readable=readable)


def is_running(state: Path) -> bool:
    return state.is_dir() and lock.is_held(state)


def _git() -> Iterator[Result]:
    yield Result("git", "ok", f"{git_version()}.")


def try_writing(folder: Path) -> Path:
    """Returns the folder, or the one that it would be made in."""
    folder = next(one for one in (folder, *folder.parents) if one.exists())
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(bytes(4096))
    except OSError as error:
        raise LanddeskError(f"Cannot write to {folder}: {error.strerror}.") from None
    return folder


def _disk(config: Config, state: Path) -> Iterator[Result]:
    written = map(try_writing, (state, Path(tempfile.gettempdir())))
    repos = (Path(project.repo) for project in config.projects.values())
    folders = [*written, *filter(Path.is_dir, repos)]
    free, fullest = min((shutil.disk_usage(folder).free, folder) for folder in folders)
    detail = f"{free / 10**9:,.1f} GB free at {fullest}."
    if free >= LEAST_FREE_BYTES:
        yield Result("disk", "ok", detail)
    else:
        fix = f"Free at least 1 GB there. {state / 'downloads'} is safe to delete."
        yield Result("disk", "failed", detail, fix)


def _journal(state: Path) -> Iterator[Result]:
    """Read-only, since opening it as usual would migrate it under a running bot."""
    file = state / "journal.db"
    if not file.exists():
        yield Result("journal", "ok", f"The first command will make {file}.")
        return
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as journal:
            version = journal.execute("PRAGMA user_version").fetchone()[0]
            damage = journal.execute("PRAGMA quick_check(1)").fetchone()[0]
    except sqlite3.DatabaseError as error:
        version, damage = 0, str(error)
    if damage != "ok":
        fix = "Stop the bot, then restore it from a backup, or move it aside to start afresh."
        yield Result("journal", "failed", f"{file} cannot be read: {damage}.", fix)
    elif version > len(MIGRATIONS):
        yield Result("journal", "failed", f"A newer Landdesk wrote {file}.", "Upgrade Landdesk.")
    else:
        bot = "A bot is running on it" if is_running(state) else "No bot is running"
        yield Result("journal", "ok", f"{file} is sound. {bot}.")


def _sandbox(config: Config, state: Path) -> Iterator[Result]:
    if config.sandbox == "off":
        detail = "Agents and checks can do whatever you can, and that includes reading tokens."
        yield Result("sandbox", "off", detail, 'Remove sandbox = "off" from the config.')
        return
    runner = Runner(config.sandbox, state)
    kind = runner.containment()
    private = {token_file(state).resolve(), state / "journal.db"}
    script = f"touch here; for f in {shlex.join(map(str, private))}; do"
    script += ' if [ -s "$f" ] && [ -r "$f" ]; then echo "$f"; fi; done'
    with empty_room(config) as room:
        done = asyncio.run(runner.shell(script, room, SECONDS))
    if done.status != 0:
        raise LanddeskError(f"A shell does not run in {kind}: {done.output or 'it hung'}")
    if shown := [str(file) for file in private if str(file) in done.output]:
        fix = "Take it, or the folder that holds it, out of `mounts`."
        yield Result("sandbox", "failed", f"Agents can read {' and '.join(shown)}.", fix)
    else:
        yield Result("sandbox", "ok", f"{kind} runs a shell that sees no tokens and no journal.")
