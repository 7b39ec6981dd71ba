"""A project's set-up command, which runs once in each clone before any agent does."""

from dataclasses import replace
from pathlib import Path

from bot.config.settings import Project
from bot.errors import LanddeskError
from bot.runner.room import Room
from bot.runner.runner import Runner
from bot.secrets import mask

SHOWN_OUTPUT = 2000

_MIXED = (".local", ".local/share", ".local/state", ".config")
"""Harnesses keep their logins in these too, so they are shared entry by entry."""
_HARNESSES = (".claude", ".codex", ".opencode", "claude", "opencode")


async def run_setup(runner: Runner, project: Project, room: Room, home: Path) -> None:
    done = await runner.shell(project.setup, replace(room, home=home), project.check_minutes * 60)
    if done.status != 0:
        late = f"did not finish in {project.check_minutes:g} minutes"
        what = late if done.status is None else f"failed with status {done.status}"
        raise LanddeskError(f"Set-up {what}:\n{mask(done.output)[-SHOWN_OUTPUT:].strip()}")


def share_installs(setup_home: Path, home: Path, inside: str = "") -> None:
    """Links set-up's folders into the agent's HOME, where tools will look for them.

    They cannot be moved, since installs hold absolute paths.
    """
    (home / inside).mkdir(parents=True, exist_ok=True)
    for entry in (setup_home / inside).iterdir():
        name = str(entry.relative_to(setup_home))
        if entry.is_symlink() or not entry.is_dir() or entry.name in _HARNESSES:
            continue
        if name in _MIXED:
            share_installs(setup_home, home, name)
        else:
            (home / name).symlink_to(entry)
