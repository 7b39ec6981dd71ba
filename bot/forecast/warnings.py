"""Collisions gathered into warnings, each of which keeps its identity as it changes."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from bot.forecast.collisions import Collision, Forecast, superseded
from bot.journal.database import Journal

REOPEN_SECONDS = 3600
"""A collision that returns this soon edits its old message."""

_LISTS = ("paths", "generated", "uncommitted")

Group = tuple[Collision, ...]


@dataclass(frozen=True)
class Alert:
    id: int
    collisions: Group
    cleared_at: float | None = None
    replaced: bool = False
    """Its work still collides, and another warning now says so."""

    @property
    def paths(self) -> tuple[str, ...]:
        return self.collisions[0].written_paths

    @property
    def uncommitted(self) -> bool:
        return any(collision.uncommitted for collision in self.collisions)

    @property
    def works(self) -> list[str]:
        return sorted({name for collision in self.collisions for name in collision.works})


def groups(collisions: Iterable[Collision]) -> list[Group]:
    """Collisions in the same files, joined by the work they share."""
    by_paths: dict[tuple[str, ...], list[tuple[set[str], list[Collision]]]] = defaultdict(list)
    for collision in collisions:
        if collision.is_own and not collision.only_generated:
            clusters = by_paths[collision.written_paths]
            joined = [cluster for cluster in clusters if cluster[0] & collision.sides]
            clusters[:] = [cluster for cluster in clusters if not cluster[0] & collision.sides]
            names = set(collision.sides).union(*(names for names, _ in joined))
            clusters.append((names, [c for _, members in joined for c in members] + [collision]))
    return [
        tuple(sorted(members, key=lambda collision: (collision.a, collision.b)))
        for clusters in by_paths.values()
        for _, members in clusters
    ]


def update(
    journal: Journal, project: int, forecast: Forecast, now: float, winners: Mapping[str, str]
) -> list[Alert]:
    """Brings the stored warnings up to date. Returns the open ones and the lately cleared.

    A race's warnings pass to its winner.
    """
    in_doubt = {
        frozenset((doubt.a, doubt.b)) for doubt in forecast.unknown if not doubt.uncommitted
    }
    unseen = {doubt.a for doubt in forecast.unknown if doubt.uncommitted}
    with journal.transaction():
        rows = journal.run(
            "SELECT * FROM warnings WHERE project = ? AND (cleared_at IS NULL OR cleared_at > ?)"
            " ORDER BY cleared_at IS NOT NULL, id",
            *(project, now - REOPEN_SECONDS),
        )
        stored = [_alert(row, winners) for row in rows]
        # Could not look is not cleared.
        unverified = [
            collision
            for alert in stored
            for collision in alert.collisions
            if not alert.cleared_at
            if collision.sides in in_doubt or unseen.intersection(collision.uncommitted)
        ]
        current = groups(superseded(forecast.collisions, unverified))
        continued = _continuations(stored, current)
        colliding = {collision.sides for group in current for collision in group}
        alerts = []
        for old in stored:
            alerts.append(new := _moved_on(old, continued.get(old.id), colliding, now))
            if new != old:
                journal.run(
                    "UPDATE warnings SET collisions = ?, cleared_at = ?, replaced = ? WHERE id = ?",
                    *(_stored(new.collisions), new.cleared_at, new.replaced, new.id),
                )
        known = set(continued.values())
        for group in (group for group in current if group not in known):
            (row,) = journal.run(
                "INSERT INTO warnings (project, collisions) VALUES (?, ?) RETURNING id",
                *(project, _stored(group)),
            )
            alerts.append(Alert(row["id"], group))
    return alerts


def _continuations(stored: Sequence[Alert], current: Sequence[Group]) -> dict[int, Group]:
    """A group takes over the warning that has one of its pairs, best of all in the same files."""
    holding = defaultdict(list)
    for place, alert in enumerate(stored):
        for collision in alert.collisions:
            holding[collision.sides].append(place)
    matches = {
        (stored[place].paths != group[0].written_paths, place, number)
        for number, group in enumerate(current)
        for collision in group
        for place in holding[collision.sides]
    }
    continued: dict[int, Group] = {}
    taken = set()
    for _, place, number in sorted(matches):
        if stored[place].id not in continued and number not in taken:
            continued[stored[place].id] = current[number]
            taken.add(number)
    return continued


def _moved_on(
    old: Alert, group: Group | None, colliding: Collection[frozenset[str]], now: float
) -> Alert:
    if group:
        return Alert(old.id, group)
    replaced = any(collision.sides in colliding for collision in old.collisions)
    return replace(old, cleared_at=old.cleared_at or now, replaced=replaced)


def _stored(group: Group) -> str:
    return json.dumps([asdict(collision) for collision in group])


def _alert(row: sqlite3.Row, winners: Mapping[str, str]) -> Alert:
    collisions = tuple(
        Collision(**found | {key: tuple(found.get(key, ())) for key in _LISTS}).renamed(winners)
        for found in json.loads(row["collisions"])
    )
    return Alert(row["id"], collisions, row["cleared_at"], bool(row["replaced"]))
