"""Brings the record of landings up to date with the base, from where it last left off."""

import json
import time
from collections.abc import Mapping
from datetime import datetime
from functools import partial
from typing import Any

from bot.desk.lookout import Lookout
from bot.evals import arrivals, landings
from bot.evals.attribution import Attribution
from bot.evals.landings import Landing
from bot.forges.forge import Pull
from bot.git import history, refs
from bot.git.program import Git
from bot.journal.database import Journal
from bot.tasks.store import Tasks
from bot.tasks.task import Task
from bot.work.branches import sort_branches
from bot.work.remotes import read_remotes, remote_urls

FIRST_READ_DAYS = 90
"""Or back to the oldest task, if that is further."""


def bring_up_to_date(journal: Journal, lookout: Lookout) -> float:
    """Returns the time since which the base has been read. Asks no remote anything."""
    key = f"landings {lookout.id}"
    while True:
        last = journal.mark(key, {})
        if last and _signs(journal, lookout, last["base"]) == last["signs"]:
            return float(last["read_from"])
        if mark := _read(journal, lookout, key, last):
            return float(mark["read_from"])


def _signs(journal: Journal, lookout: Lookout, base: str) -> list[Any]:
    """While these stay the same, nothing has landed."""
    copies = (f"{folder}*/{base}" for folder in (refs.TRACKING, refs.FETCHED))
    repository = lookout.repository
    ask = partial(
        repository.git.text,
        *("for-each-ref", "--format=%(refname) %(objectname)"),
        *(refs.LOCAL + base, *copies, f"{refs.TRACKING}*/HEAD"),
    )
    listing = repository.unless_changed("copies of the base", ask, base)
    merged = "SELECT count(*) FROM pulls WHERE project = ? AND state = 'merged'"
    return [listing, lookout.project.base, journal.run(merged, lookout.id)[0][0]]


def _read(
    journal: Journal, lookout: Lookout, key: str, last: Mapping[str, Any]
) -> dict[str, Any] | None:
    """None when somebody else recorded meanwhile. Git is read outside the write lock."""
    repository, project = lookout.repository, lookout.id
    git = repository.git
    # Taken first, so that a move during the reading shows next time.
    signs = _signs(journal, lookout, base := last.get("base") or _base(journal, lookout)[0])
    name, head, pushed = _base(journal, lookout)
    signs = signs if name == base else []
    read_from = last.get("read_from") or _first_read_from(journal, project)
    floor, stale = _resumed(git, last if name == base else {}, head, read_from)
    copies = [entry.split()[0] for entry in _signs(journal, lookout, name)[0].splitlines()]
    new = arrivals.read(git, name, [ref for ref in copies if ref.endswith(name)], head, floor)

    landed = set(landings.fates(journal, project))
    landed -= landings.arrived_with(journal, project, stale)
    merged = _merged_pulls(journal, project, name, landed)
    names = {task for arrival in new for commit in arrival.commits for task in commit.tasks}
    candidates = journal.run(
        "SELECT id, name FROM tasks WHERE project = ? AND ?"
        " AND json_extract(facts, '$.part') IS NOT 'replay'",
        *(project, bool(new)),
    )
    tasks = Tasks(journal).numbered(
        id for id, its in candidates if its in names or id not in landed
    )
    unpushed = frozenset(history.log(git, [head], [pushed])) if pushed else None
    by_number = {pull.number: task for pull, task in merged}
    found, reverts = Attribution(repository, head, unpushed, tasks, by_number).of(new)

    # What is not pushed yet is read again, since for a shared checkout the push is the landing.
    cursor = (pushed and history.common_ancestor(git, [head, pushed])) or head
    mark = {"base": name, "signs": signs, "head": head, "cursor": cursor, "read_from": read_from}
    with journal.transaction():
        if journal.mark(key, {}) != last:
            return None
        landings.rewrite(journal, project, stale, found, reverts)
        now_landed = landings.fates(journal, project)
        if late := [_by_forge(journal, *one) for one in merged if one[1].id not in now_landed]:
            landings.rewrite(journal, project, (), late, ())
        journal.set_mark(key, mark)
    return mark


def _base(journal: Journal, lookout: Lookout) -> tuple[str, str, str]:
    """Its name and head, and its head on the main remote."""
    repository = lookout.repository
    settings, listed = repository.settings(), repository.refs()
    remotes = read_remotes(journal, repository, remote_urls(lookout.project, settings), listed)
    trunk = sort_branches(lookout.project, repository, settings, listed, remotes).trunks[0]
    pushed = remotes[0].branches.get(trunk.name) if remotes else None
    return trunk.name, trunk.head, pushed.head if pushed else ""


def _first_read_from(journal: Journal, project: int) -> float:
    ((oldest,),) = journal.run(
        "SELECT min(json_extract(facts, '$.asked_at')) FROM tasks WHERE project = ?", project
    )
    bound = time.time() - FIRST_READ_DAYS * 86400
    return float(min(oldest or bound, bound))


def _resumed(
    git: Git, last: Mapping[str, Any], head: str, read_from: float
) -> tuple[str, list[str] | None]:
    """Where to read from, and the commits whose record is to be replaced: None for all."""
    oldest = git.text("rev-list", "-1", "--first-parent", f"--before=@{read_from:.0f} +0000", head)
    known = [last["cursor"], last["head"], head] if last else []
    shared = history.common_ancestor(git, known) if known else None
    if not shared or (oldest and history.furthest(git, [oldest.strip(), shared]) == oldest.split()):
        return oldest.strip(), None
    return shared, list(history.log(git, [last["head"]], [shared]))


def _merged_pulls(
    journal: Journal, project: int, base: str, landed: set[int]
) -> list[tuple[Pull, Task]]:
    """The tasks, other than these, whose pull request the forge merged into the base."""
    rows = journal.run(
        "SELECT tasks.id, pulls.facts FROM pulls JOIN tasks"
        " ON tasks.name = substr(branch, 10) AND branch = 'landdesk/' || tasks.name"
        " WHERE pulls.project = ?1 AND tasks.project = ?1 AND pulls.state = 'merged'",
        project,
    )
    pulls = {id: Pull(**json.loads(facts)) for id, facts in rows if id not in landed}
    return [
        (pull, task)
        for task in Tasks(journal).numbered(pulls)
        if (pull := pulls[task.id]).base == base
        # A stranger chooses a fork's branch name, and a deleted branch looks like a fork's.
        and (not pull.from_fork or pull.head in (task.head, task.published))
    ]


def _by_forge(journal: Journal, pull: Pull, task: Task) -> Landing:
    """The forge may say that it was merged only after its commit has been recorded."""
    at = datetime.fromisoformat(pull.updated_at).timestamp()
    found = landings.unclaimed(journal, task.project, pull.number, at)
    return (found or Landing("", 0, at, "", pull.number, ()))._replace(task=task.id, author="")
