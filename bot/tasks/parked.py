"""Proposals on which nothing runs or is spent until an admin approves."""

import json
import re
import sqlite3
import time
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from bot.journal import events
from bot.journal.database import Journal
from bot.journal.events import Act
from bot.secrets import mask
from bot.tasks.check_runs import CheckRuns, Wanted, wanted_from
from bot.tasks.store import Tasks, task_from
from bot.tasks.task import Asker, Task

State = Literal["parked", "approved", "declined", "withdrawn"]

_ID = re.compile(r"P(\d{1,15})[.,:;]?", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Proposal:
    number: int = 0
    project: int
    key: str
    """The same key is never proposed twice."""
    state: State = "parked"
    title: str
    why: str
    url: str = ""
    commits: tuple[str, ...] = ()
    """Approval lets these, and their history, run and reach agents."""
    work: str = ""
    start: str = ""
    head: str = ""
    """The change that the admin is asked to read."""
    checks: tuple[Wanted, ...] = ()
    tasks: tuple[Task, ...] = ()
    """Drafts, each with the name that it would like."""
    findings: tuple[int, ...] = ()
    """Its evidence."""
    decided_by: str = ""
    reason: str = ""

    @property
    def id(self) -> str:
        return f"P{self.number}"


def proposal_number(typed: str) -> int | None:
    return int(found[1]) if (found := _ID.fullmatch(typed)) else None


class Parked:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def propose(self, new: Proposal, act: Act) -> Proposal:
        """What is asked for under a key that is still parked joins that proposal."""
        new = replace(new, tasks=tuple(replace(t, request=mask(t.request)) for t in new.tasks))
        with self._journal.transaction():
            known = self.keyed(new.project, new.key)
            if known and known.state in ("approved", "declined"):
                return known
            if known and known.state == "parked":
                asked = {task.request for task in known.tasks}
                tasks = (*known.tasks, *(task for task in new.tasks if task.request not in asked))
                new = replace(known, checks=known.checks or new.checks, tasks=tasks)
            new = self._save(new)
            events.record(self._journal, new.project, new.id, "parked", act)
        return new

    def approve(self, number: int, branches: Collection[str], act: Act, admin: Asker) -> Proposal:
        """Starts what was parked, once. `branches` are those in use."""
        with self._journal.transaction():
            proposal = self._decide(number, "approved", "", act)
            if proposal.state == "approved":
                for check in proposal.checks:
                    CheckRuns(self._journal).add(proposal.project, check, f"{proposal.id} check")
                for place, task in enumerate(proposal.tasks):
                    cause = Act(act.actor, f"{proposal.id} task {place}")
                    asker = task.asker if task.asker.surface else admin
                    task = replace(task, asker=asker, asked_at=time.time())
                    Tasks(self._journal).add(task, task.name, branches, cause)
        return proposal

    def decline(self, number: int, reason: str, act: Act) -> Proposal:
        with self._journal.transaction():
            return self._decide(number, "declined", mask(reason), act)

    def withdraw(self, number: int, reason: str) -> None:
        with self._journal.transaction():
            self._decide(number, "withdrawn", reason, Act(events.LANDDESK))

    def keyed(self, project: int, key: str) -> Proposal | None:
        return next(iter(self._where("project = ? AND key = ?", project, key)), None)

    def numbered(self, numbers: Iterable[int]) -> list[Proposal]:
        return self._where("id IN (SELECT value FROM json_each(?))", json.dumps(list(numbers)))

    def in_states(self, project: int, *states: State) -> list[Proposal]:
        return self._where(
            "project = ? AND state IN (SELECT value FROM json_each(?))", project, json.dumps(states)
        )

    def approved_commits(self, project: int) -> list[str]:
        return [c for proposal in self.in_states(project, "approved") for c in proposal.commits]

    def _decide(self, number: int, state: State, reason: str, act: Act) -> Proposal:
        (old,) = self.numbered([number])
        if old.state == state or not events.record(
            self._journal, old.project, old.id, state, act, reason
        ):
            return old
        return self._save(replace(old, state=state, decided_by=act.actor.name, reason=reason))

    def _save(self, proposal: Proposal) -> Proposal:
        (row,) = self._journal.run(
            "INSERT INTO proposals VALUES (NULL, ?, ?, ?3, ?4)"
            " ON CONFLICT DO UPDATE SET state = ?3, facts = ?4 RETURNING id",
            *(proposal.project, proposal.key, proposal.state, json.dumps(asdict(proposal))),
        )
        return replace(proposal, number=row["id"])

    def _where(self, condition: str, *values: object) -> list[Proposal]:
        rows = self._journal.run(f"SELECT * FROM proposals WHERE {condition} ORDER BY id", *values)
        return list(map(_proposal, rows))


def _proposal(row: sqlite3.Row) -> Proposal:
    stored: dict[str, Any] = json.loads(row["facts"])
    stored["number"], stored["commits"] = row["id"], tuple(stored["commits"])
    stored["findings"] = tuple(stored.get("findings", ()))
    stored["checks"] = tuple(wanted_from(**check) for check in stored["checks"])
    stored["tasks"] = tuple(map(task_from, stored["tasks"]))
    return Proposal(**stored)
