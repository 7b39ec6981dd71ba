"""What happened and who did it. Events are only ever added."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from bot.journal.database import Journal
from bot.secrets import mask

_CHOSEN = "FROM events NOT INDEXED WHERE project IN (SELECT value FROM json_each(?)) AND at >= ?"
_NOW = "max(?2, (SELECT coalesce(max(at), 0) FROM events WHERE subject = ?4))"
"""A later verdict must stand, even if the clock was set back in between."""


@dataclass(frozen=True)
class Actor:
    id: str
    name: str
    surface: str
    route: str = ""
    """How they said it: reaction, button, command, reply or scripted."""


LANDDESK = Actor("", "Landdesk", "")


@dataclass(frozen=True)
class Act:
    """One thing a person did. Recording the same cause again changes nothing."""

    actor: Actor
    cause: str | None = None
    at: float | None = None


@dataclass(frozen=True)
class Event:
    id: int
    at: float
    subject: str
    kind: str
    text: str
    actor: Actor
    project: int = 0


def record(
    journal: Journal, project: int, subject: str, kind: str, act: Act | None = None, text: str = ""
) -> bool:
    """False when its cause was recorded before."""
    act = act or Act(LANDDESK)
    added = journal.run(
        f"INSERT INTO events VALUES (NULL, coalesce(?1, {_NOW}), ?3, ?4, ?, ?, ?, ?, ?, ?, ?)"
        " ON CONFLICT DO NOTHING RETURNING id",
        *(act.at or None, time.time(), project, subject, kind, mask(text)),
        *(act.actor.id, act.actor.name, act.actor.surface, act.actor.route, act.cause),
    )
    return bool(added)


def about(journal: Journal, subjects: Iterable[str]) -> list[Event]:
    """Oldest first, by when each was said rather than when it was heard."""
    rows = journal.run(
        "SELECT * FROM events WHERE subject IN (SELECT value FROM json_each(?)) ORDER BY at, id",
        json.dumps(list(subjects)),
    )
    return [_event(row) for row in rows]


def after(journal: Journal, event_id: int) -> list[Event]:
    rows = journal.run("SELECT * FROM events WHERE id > ? ORDER BY id", event_id)
    return [_event(row) for row in rows]


def stream(journal: Journal, projects: Iterable[int], since: float, after: int) -> Iterator[Event]:
    """In the order recorded, a page at a time, so that a slow reader holds nothing open."""
    ids, after = json.dumps(list(projects)), max(after, _before(journal, since))
    while rows := journal.run(
        f"SELECT * {_CHOSEN} AND id > ? ORDER BY id LIMIT 1000", ids, since, after
    ):
        yield from map(_event, rows)
        after = rows[-1]["id"]


def before_last(journal: Journal, projects: Iterable[int], since: float, most: int) -> int:
    """The id after which the last `most` of `stream` come, or 0 if it has no more than those."""
    rows = journal.run(
        f"SELECT id {_CHOSEN} AND id > ? ORDER BY id DESC LIMIT 1 OFFSET ?",
        *(json.dumps(list(projects)), since, _before(journal, since), most),
    )
    return rows[0]["id"] if rows else 0


def numbers_in(happened: Iterable[Event], letter: str) -> set[int]:
    """Of subjects such as T12."""
    subjects = (event.subject for event in happened)
    return {int(name[1:]) for name in subjects if name[0] == letter and name[1:].isdigit()}


def _before(journal: Journal, since: float) -> int:
    """An id up to which every event is older. Some are recorded long after they happened."""
    if not since:
        return 0
    first = "SELECT min(+id) - 1 FROM events INDEXED BY events_by_time WHERE at >= ?"
    ((id,),) = journal.run(f"SELECT coalesce(({first}), (SELECT max(id) FROM events), 0)", since)
    return int(id)


def _event(row: sqlite3.Row) -> Event:
    actor = Actor(row["actor"], row["actor_name"], row["surface"], row["route"])
    return Event(
        row["id"], row["at"], row["subject"], row["kind"], row["text"], actor, row["project"]
    )
