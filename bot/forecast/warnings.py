"""Collisions gathered into warnings, each of which keeps its identity as it changes."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import attrgetter

from bot.forecast.collisions import Collision, Forecast, collision_from, superseded
from bot.journal.database import Journal
from bot.journal.revisions import revisions
from bot.memo import Memo

REOPEN_SECONDS = 3600
"""A collision that returns this soon edits its old message."""

_pair = attrgetter("a", "b")

Group = tuple[Collision, ...]


@dataclass(frozen=True)
class Alert:
    id: int
    collisions: Group
    cleared_at: float | None = None
    replaced: bool = False
    """Its work still collides, and another warning now says so."""

    @cached_property
    def paths(self) -> tuple[str, ...]:
        return self.collisions[0].written_paths

    @cached_property
    def uncommitted(self) -> bool:
        return any(collision.uncommitted for collision in self.collisions)

    @cached_property
    def works(self) -> list[str]:
        return sorted({name for collision in self.collisions for name in collision.works})


def groups(collisions: Iterable[Collision]) -> list[Group]:
    """Collisions in the same files, joined by the work they share."""
    by_paths = defaultdict(list)
    for collision in collisions:
        if collision.is_own and not collision.only_generated:
            by_paths[collision.written_paths].append(collision)
    return [group for alike in by_paths.values() for group in _connected(alike)]


def _connected(collisions: Sequence[Collision]) -> Iterator[Group]:
    leader: dict[str, str] = {}

    def root(name: str) -> str:
        while (above := leader.setdefault(name, name)) != name:
            leader[name] = leader[above]
            name = above
        return name

    for collision in collisions:
        leader[root(collision.b)] = root(collision.a)
    members = defaultdict(list)
    for collision in reversed(collisions):
        members[root(collision.a)].append(collision)
    return (tuple(sorted(group, key=_pair)) for group in reversed(members.values()))


class Warnings:
    """Only the worker writes them, so the write lock is taken for the writing alone."""

    def __init__(self, journal: Journal) -> None:
        self._journal, self._memo, self._parsed = journal, Memo(depth=1), Memo(depth=1)

    def update(
        self, project: int, forecast: Forecast, now: float, winners: Mapping[str, str]
    ) -> list[Alert]:
        """Brings the stored warnings up to date. Returns the open ones and the lately cleared.

        A race's warnings pass to its winner.
        """
        facts = project, forecast, winners, revisions(self._journal).warnings, now // 60
        return self._memo.of("all", partial(self._update, project, forecast, now, winners), *facts)

    def _update(
        self, project: int, forecast: Forecast, now: float, winners: Mapping[str, str]
    ) -> list[Alert]:
        stored = self._stored(project, now, winners)
        unverified = _unverified(stored, forecast)
        current = groups(
            superseded(forecast.collisions, unverified) if unverified else forecast.real.values()
        )
        continued = _continuations(stored, current)
        colliding = {_pair(collision) for group in current for collision in group}
        alerts = [_moved_on(old, continued.get(old.id), colliding, now) for old in stored]
        taken = set(map(id, continued.values()))
        rewritten = [
            (_as_json(new.collisions), new.cleared_at, new.replaced, new.id)
            for old, new in zip(stored, alerts, strict=True)
            if new is not old
        ]
        added = [(group, _as_json(group)) for group in current if id(group) not in taken]
        with self._journal.transaction():
            for values in rewritten:
                self._journal.run(
                    "UPDATE warnings SET collisions = ?, cleared_at = ?, replaced = ? WHERE id = ?",
                    *values,
                )
            for group, text in added:
                (row,) = self._journal.run(
                    "INSERT INTO warnings (project, collisions) VALUES (?, ?) RETURNING id",
                    *(project, text),
                )
                alerts.append(Alert(row["id"], group))
        return alerts

    def _stored(self, project: int, now: float, winners: Mapping[str, str]) -> list[Alert]:
        rows = self._journal.run(
            "SELECT * FROM warnings WHERE project = ? AND (cleared_at IS NULL OR cleared_at > ?)"
            " ORDER BY cleared_at IS NOT NULL, id",
            *(project, now - REOPEN_SECONDS),
        )
        self._parsed.keep_only({row["id"] for row in rows})
        return [self._parsed.of(r["id"], partial(_alert, r, winners), *r, winners) for r in rows]


def _unverified(stored: Sequence[Alert], forecast: Forecast) -> list[Collision]:
    """Could not look is not cleared."""
    in_doubt = {frozenset((d.a, d.b)) for d in forecast.unknown if not d.uncommitted}
    unseen = {doubt.a for doubt in forecast.unknown if doubt.uncommitted}
    return [
        collision
        for alert in stored
        if forecast.unknown and not alert.cleared_at
        for collision in alert.collisions
        if collision.sides in in_doubt or unseen.intersection(collision.uncommitted)
    ]


def _continuations(stored: Sequence[Alert], current: Sequence[Group]) -> dict[int, Group]:
    """A group takes over the warning that has one of its pairs, best of all in the same files."""
    holding = defaultdict(list)
    for place, alert in enumerate(stored):
        for collision in alert.collisions:
            holding[_pair(collision)].append(place)
    matches = {
        (stored[place].paths != group[0].written_paths, place, number)
        for number, group in enumerate(current)
        for collision in group
        for place in holding[_pair(collision)]
    }
    continued: dict[int, Group] = {}
    taken = set()
    for _, place, number in sorted(matches):
        if stored[place].id not in continued and number not in taken:
            continued[stored[place].id] = current[number]
            taken.add(number)
    return continued


def _moved_on(
    old: Alert, group: Group | None, colliding: Collection[tuple[str, str]], now: float
) -> Alert:
    """The same object if nothing has changed."""
    if group:
        new = Alert(old.id, group)
    else:
        replaced = any(_pair(collision) in colliding for collision in old.collisions)
        new = replace(old, cleared_at=old.cleared_at or now, replaced=replaced)
    return old if new == old else new


def _as_json(group: Group) -> str:
    return json.dumps(group, default=vars)


def _alert(row: sqlite3.Row, winners: Mapping[str, str]) -> Alert:
    collisions = tuple(collision_from(c).renamed(winners) for c in json.loads(row["collisions"]))
    return Alert(row["id"], collisions, row["cleared_at"], bool(row["replaced"]))
