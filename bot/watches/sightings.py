"""One watch's sightings in the journal, and what has been done about each."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from bot.journal import events
from bot.journal.database import Journal
from bot.journal.events import Act
from bot.secrets import masked_values
from bot.tasks.store import frozen
from bot.watches.seen import Remedy, Sighting

FOUND, CHANGED, GIVEN_UP = "found", "changed", "given up"
"""Kinds of event."""

_COLUMNS = ("number", "project", "watch", "state", "waiting", "task")


@dataclass(frozen=True, kw_only=True)
class Found:
    number: int = 0
    project: int
    watch: str
    sighting: Sighting
    state: Literal["open", "replaced", "dismissed", "ended", "over"] = "open"
    """An ended one still counts among the attempts at its thing."""
    waiting: bool = False
    """For the watch to start an agent."""
    task: int | None = None
    attempts: int = 0
    started_by: str = ""
    """Empty when the watch did."""
    note: str = ""
    """Why no agent is on it."""

    @property
    def id(self) -> str:
        return f"W{self.number}"


def numbered(journal: Journal, numbers: Iterable[int]) -> list[Found]:
    return _where(journal, "id IN (SELECT value FROM json_each(?))", json.dumps(list(numbers)))


def save(journal: Journal, found: Found, kind: str = CHANGED, act: Act | None = None) -> Found:
    """Records an event only if something changed."""
    facts = {key: value for key, value in asdict(found).items() if key not in _COLUMNS}
    # The key is ours, and must stay as the watch spells it.
    key, thing = facts["sighting"].pop("key"), facts["sighting"].pop("thing")
    rows = journal.run(
        "INSERT INTO sightings VALUES (NULL, ?, ?, ?, ?, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE"
        " SET state = ?5, waiting = ?6, task = ?7, facts = ?8"
        " WHERE (state, waiting, task, facts) IS NOT (?5, ?6, ?7, ?8) RETURNING id",
        *(found.project, found.watch, key, thing, found.state, found.waiting, found.task),
        json.dumps(masked_values(facts)),
    )
    if rows:
        found = replace(found, number=rows[0]["id"])
        events.record(journal, found.project, found.id, kind, act, found.note)
    return found


@dataclass(frozen=True)
class Sightings:
    journal: Journal
    project: int
    watch: str

    def keyed(self, key: str) -> Found | None:
        return next(iter(self._where("key = ?", key)), None)

    def about(self, thing: str) -> list[Found]:
        return self._where("thing = ?", thing)

    def still_open(self) -> list[Found]:
        return self._where("state = 'open'")

    def waiting(self) -> list[Found]:
        return self._where("state = 'open' AND waiting")

    def under_way(self) -> list[Found]:
        return self._where("state = 'open' AND task IS NOT NULL")

    def acted_on(self, thing: str) -> set[str]:
        return {part for f in self.about(thing) if f.task for part in f.sighting.covers}

    def key_for(self, thing: str, covered: set[str], if_untaken: bool = False) -> str:
        """One that has only shrunk is not news, and keeps its key. One that came back is."""
        earlier = self.about(thing)
        standing = (f for f in earlier if f.state in ("open", "dismissed"))
        same = (f.sighting for f in standing if not (if_untaken and f.task))
        new = f"{thing} {len(earlier) + 1}"
        return next((old.key for old in same if covered.issubset(old.covers)), new)

    def _where(self, condition: str, *values: object) -> list[Found]:
        mine = f"project = ? AND watch = ? AND {condition}"
        return _where(self.journal, mine, self.project, self.watch, *values)


def _where(journal: Journal, condition: str, *values: object) -> list[Found]:
    rows = journal.run(f"SELECT * FROM sightings WHERE {condition} ORDER BY id", *values)
    return list(map(_found, rows))


def _found(row: sqlite3.Row) -> Found:
    facts: dict[str, Any] = json.loads(row["facts"])
    sighting = frozen(facts["sighting"]) | {"key": row["key"], "thing": row["thing"]}
    sighting["remedy"] = sighting["remedy"] and Remedy(**frozen(sighting["remedy"]))
    facts |= {"sighting": Sighting(**sighting), "number": row["id"]}
    facts |= {column: row[column] for column in _COLUMNS[1:]} | {"waiting": bool(row["waiting"])}
    return Found(**facts)
