"""A race or a replay: several tasks under one ceiling."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from bot.journal import events
from bot.journal.database import Journal
from bot.journal.events import Act
from bot.secrets import masked_values
from bot.tasks.task import Asker


@dataclass(frozen=True, kw_only=True)
class Contest:
    number: int = 0
    project: int
    kind: Literal["race", "replay"]
    dollars: float
    asker: Asker
    at: float
    facts: Mapping[str, Any] = field(default_factory=dict)
    """Whatever else its kind keeps, as JSON."""

    @property
    def id(self) -> str:
        return f"R{self.number}"


class Contests:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def add(self, contest: Contest, act: Act) -> Contest:
        """The same cause again gives the same contest."""
        with self._journal.transaction():
            if repeat := self._where("cause = ?", act.cause):
                return repeat[0]
            (row,) = self._journal.run(
                "INSERT INTO contests VALUES (NULL, ?, ?, ?, ?) RETURNING id",
                *(contest.project, contest.kind, _stored(contest), act.cause),
            )
            contest = replace(contest, number=row["id"])
            events.record(self._journal, contest.project, contest.id, contest.kind, Act(act.actor))
        return contest

    def note(self, number: int, **facts: Any) -> Contest:
        """A change is an event, so that its message follows."""
        with self._journal.transaction():
            (old,) = self.numbered([number])
            new = replace(old, facts={**old.facts, **facts})
            if _stored(new) != _stored(old):
                self._journal.run(
                    "UPDATE contests SET facts = ? WHERE id = ?", _stored(new), number
                )
                events.record(self._journal, new.project, new.id, "changed")
        return new

    def numbered(self, numbers: Iterable[int]) -> list[Contest]:
        return self._where("id IN (SELECT value FROM json_each(?))", json.dumps(list(numbers)))

    def of_project(self, project: int, kind: str) -> list[Contest]:
        return self._where("project = ? AND kind = ?", project, kind)

    def _where(self, condition: str, *values: object) -> list[Contest]:
        rows = self._journal.run(f"SELECT * FROM contests WHERE {condition} ORDER BY id", *values)
        return list(map(_contest, rows))


def _stored(contest: Contest) -> str:
    return json.dumps(masked_values(asdict(contest)))


def _contest(row: sqlite3.Row) -> Contest:
    stored = json.loads(row["facts"])
    return Contest(**stored | {"number": row["id"], "asker": Asker(**stored["asker"])})
