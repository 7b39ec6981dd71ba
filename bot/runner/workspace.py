"""Where one task's agent works."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from bot.config.settings import Project
from bot.errors import LanddeskError
from bot.runner.room import Room


class Workspace(Protocol):
    """All its state is on disk, so a new object carries on after a restart.

    Call one method at a time, and only `give` while the agent is running.
    """

    async def prepare(self, start: str) -> None:
        """May be called again, also after a crash halfway."""

    @property
    def room(self) -> Room:
        """Every commit made in it carries the task's trailer."""

    async def give(self, commit: str) -> str:
        """Makes a commit readable there, and returns a ref that the agent can merge."""

    async def commit_leftovers(self, message: str, paths: Sequence[str]) -> None:
        """`paths` is what the harness said it wrote."""

    async def collect(self) -> str:
        """The head of the work, which is by then in the user's repository."""

    async def left_behind(self, others: Collection[str]) -> str:
        """After a turn: what the agent did that its change lacks. Other tasks wrote `others`."""

    async def remove(self) -> bool:
        """False when it was kept, since it holds work that is nowhere else."""


def task_refs(task: str) -> str:
    """The prefix of the refs that Landdesk keeps for a task."""
    return f"refs/landdesk/tasks/{task}/"


def given_ref(task: str, commit: str) -> str:
    return f"{task_refs(task)}given/{commit[:12]}"


def mounts(project: Project) -> tuple[Path, ...]:
    """Relative ones start at the project's checkout."""
    repo = Path(project.repo).expanduser()
    return tuple(repo / Path(mount).expanduser() for mount in project.mounts)


@contextmanager
def explained(doing: str) -> Iterator[None]:
    """A full disk or a missing permission reaches people as a sentence."""
    try:
        yield
    except OSError as error:
        raise LanddeskError(f"Could not {doing}: {error}") from error
