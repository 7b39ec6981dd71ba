"""The journal's record of what reached the base, and of what was reverted there."""

import json
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from bot.journal import events
from bot.journal.database import Journal
from bot.journal.events import LANDDESK, Act
from bot.secrets import mask
from bot.tasks.store import Tasks
from bot.tasks.task import Task


class Landing(NamedTuple):
    arrival: str
    """The base's commit with which it arrived. Empty when only the forge knows of it."""
    task: int
    """0 for work started elsewhere."""
    at: float
    author: str
    pull: int
    commits: Sequence[str]


class Revert(NamedTuple):
    arrival: str
    revert: str
    target: str
    at: float


class Fate(NamedTuple):
    landed_at: float
    reverted_at: float | None


def landed_tasks(journal: Journal, project_id: int) -> list[Task]:
    """Newest landing first, as of the last `recording.bring_up_to_date`."""
    known = fates(journal, project_id)
    found = Tasks(journal).numbered(known)
    return sorted(found, key=lambda task: (known[task.id].landed_at, task.id), reverse=True)


def fates(journal: Journal, project: int, tasks: Collection[int] | None = None) -> dict[int, Fate]:
    """By task. One that lands again after a revert is no longer reverted."""
    among, values = "task", []
    if tasks is not None:
        among, values = "task IN (SELECT value FROM json_each(?))", [json.dumps(list(tasks))]
    rows = journal.run(
        "SELECT task, min(at), iif(max(reverted_at) >= max(at), max(reverted_at), NULL)"
        f" FROM landings WHERE project = ? AND {among} GROUP BY task",
        *(project, *values),
    )
    return {task: Fate(at, reverted_at) for task, at, reverted_at in rows}


def elsewhere(journal: Journal, project: int, since: float) -> list[tuple[str, Fate]]:
    """Each piece of work that was no task, with its authors."""
    rows = journal.run(
        "SELECT author, at, reverted_at FROM landings WHERE project = ? AND task = 0 AND at >= ?",
        *(project, since),
    )
    return [(author, Fate(at, reverted_at)) for author, at, reverted_at in rows]


def arrived_with(journal: Journal, project: int, commits: Collection[str] | None) -> set[int]:
    """The tasks that landed with any of these commits. None stands for all."""
    rows = journal.run(f"SELECT task FROM landings WHERE {_AMONG}", project, _listed(commits))
    return {row["task"] for row in rows}


def rewrite(
    journal: Journal,
    project: int,
    stale: Collection[str] | None,
    landings: Iterable[Landing],
    reverts: Iterable[Revert],
) -> None:
    """Replaces what arrived with the `stale` commits. Call it within a transaction."""
    before = fates(journal, project)
    for table in ("landings", "reverts"):
        journal.run(f"DELETE FROM {table} WHERE {_AMONG}", project, _listed(stale))
    kept = fates(journal, project)
    for landing in landings:
        if landing.task in before and landing.task not in kept:
            # Rewriting the base dates its commits anew, but the task landed when it did.
            landing = landing._replace(at=min(landing.at, before[landing.task].landed_at))
        if landing.task:
            journal.run(
                "DELETE FROM landings WHERE project = ? AND task = 0 AND arrival = ?",
                *(project, landing.arrival),
            )
        journal.run(
            "REPLACE INTO landings VALUES (?, ?, ?, ?, ?, ?, ?, NULL)",
            *(project, landing.arrival, landing.task, landing.at, mask(landing.author)),
            *(landing.pull, json.dumps(list(landing.commits))),
        )
    for revert in reverts:
        journal.run("REPLACE INTO reverts VALUES (?, ?, ?, ?, ?)", project, *revert)
    _apply_reverts(journal, project)
    _record_events(journal, project, before, fates(journal, project))


def unclaimed(journal: Journal, project: int, pull: int, near: float) -> Landing | None:
    """Work taken for somebody else's that names this pull request, or came as it was merged."""
    rows = journal.run(
        "SELECT arrival, task, at, author, pull, commits FROM landings WHERE project = ?1"
        " AND task = 0 AND (pull = ?2 OR (NOT pull AND abs(at - ?3) < 60))"
        " ORDER BY pull DESC, abs(at - ?3) LIMIT 1",
        *(project, pull, near),
    )
    return next((Landing(*row)._replace(commits=json.loads(row["commits"])) for row in rows), None)


_AMONG = "project = ?1 AND (?2 IS NULL OR arrival IN (SELECT value FROM json_each(?2)))"


def _listed(commits: Collection[str] | None) -> str | None:
    return None if commits is None else json.dumps(list(commits))


def _apply_reverts(journal: Journal, project: int) -> None:
    """Newest first, since a revert that was itself reverted undoes nothing."""
    undone: dict[str, float] = {}
    listing = "SELECT arrival, revert, target, at FROM reverts WHERE project = ? ORDER BY rowid"
    for revert in reversed([Revert(*row) for row in journal.run(listing, project)]):
        if revert.revert not in undone and revert.arrival not in undone:
            undone[revert.target] = revert.at
    journal.run("UPDATE landings SET reverted_at = NULL WHERE project = ? AND reverted_at", project)
    for id, at, commits in journal.run(
        "SELECT rowid, at, commits FROM landings WHERE project = ? AND ?", project, bool(undone)
    ):
        if times := [undone[commit] for commit in json.loads(commits) if commit in undone]:
            journal.run("UPDATE landings SET reverted_at = ? WHERE rowid = ?", max(at, *times), id)


def _record_events(
    journal: Journal, project: int, before: dict[int, Fate], after: dict[int, Fate]
) -> None:
    def record(task: int, kind: str, at: float | None = None) -> None:
        events.record(journal, project, f"T{task}", kind, Act(LANDDESK, at=at))

    for task in before.keys() - after.keys():
        record(task, "unlanded")
    for task, fate in after.items():
        if task not in before:
            record(task, "landed", fate.landed_at)
        was_reverted = task in before and before[task].reverted_at is not None
        if was_reverted != (fate.reverted_at is not None):
            record(task, "restored" if was_reverted else "reverted", fate.reverted_at)
