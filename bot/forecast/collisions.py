"""The forecast: who collides with whom, and who should give way."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

from bot.forecast.conflicts import Conflicts
from bot.git.history import Graph
from bot.git.merges import Pair
from bot.git.program import Git
from bot.work.generated import generated_among
from bot.work.piece import Work


@dataclass(frozen=True)
class Collision:
    a: str
    b: str
    """Other work, or the branch that `a` is to land on."""
    paths: tuple[str, ...]
    gives_way: str
    with_base: bool = False
    via_base: bool = False
    inherited: bool = False
    """A parent that one side is stacked on has the same conflict."""
    generated: tuple[str, ...] = ()
    uncommitted: tuple[str, ...] = ()
    """The sides whose uncommitted edits cause it, or add paths to it."""

    @property
    def is_own(self) -> bool:
        """False when it only repeats another collision."""
        return not (self.via_base or self.inherited)

    @property
    def only_generated(self) -> bool:
        return bool(self.paths) and self.paths == self.generated

    @property
    def written_paths(self) -> tuple[str, ...]:
        if not self.generated:
            return self.paths
        return tuple(path for path in self.paths if path not in self.generated)

    @property
    def works(self) -> tuple[str, ...]:
        return (self.a,) if self.with_base else (self.a, self.b)

    @property
    def sides(self) -> frozenset[str]:
        return frozenset((self.a, self.b))

    def other_than(self, name: str) -> str:
        return self.b if name == self.a else self.a

    def renamed(self, names: Mapping[str, str]) -> "Collision":
        if self.a not in names and self.b not in names:
            return self
        a, b, gives_way = (names.get(name, name) for name in (self.a, self.b, self.gives_way))
        a, b = (a, b) if self.with_base else sorted((a, b))
        uncommitted = tuple(names.get(name, name) for name in self.uncommitted)
        return replace(self, a=a, b=b, gives_way=gives_way, uncommitted=uncommitted)

    def widened(self, other: "Collision") -> "Collision":
        return replace(
            self,
            paths=tuple(sorted({*self.paths, *other.paths})),
            generated=tuple(sorted({*self.generated, *other.generated})),
        )


def collision_from(stored: Mapping[str, Any]) -> Collision:
    """Gives back the tuples that JSON turned into lists."""
    lists = {key: tuple(stored.get(key, ())) for key in ("paths", "generated", "uncommitted")}
    fields: dict[str, Any] = {**stored, **lists}
    return Collision(**fields)


@dataclass(frozen=True)
class Unknown:
    a: str
    b: str
    reason: str
    with_base: bool = False
    uncommitted: bool = False
    """What is unknown is the uncommitted edits of `a`, against anything."""


@dataclass(frozen=True)
class Forecast:
    collisions: tuple[Collision, ...]
    unknown: tuple[Unknown, ...]

    @cached_property
    def by_work(self) -> Mapping[str, Sequence[Collision]]:
        found = defaultdict(list)
        for collision in self.collisions:
            for name in collision.works:
                found[name].append(collision)
        return dict(found)

    @cached_property
    def doubts_by_work(self) -> Mapping[str, Sequence[Unknown]]:
        found = defaultdict(list)
        for doubt in self.unknown:
            found[doubt.a].append(doubt)
            found[doubt.b].append(doubt)
        return dict(found)

    @cached_property
    def real(self) -> Mapping[frozenset[str], Collision]:
        """Those worth a warning, by their sides."""
        return {c.sides: c for c in self.collisions if c.is_own and not c.only_generated}

    @cached_property
    def uncommitted(self) -> Sequence[Collision]:
        return [collision for collision in self.real.values() if collision.uncommitted]

    def without(self, hidden: Collection[str]) -> "Forecast":
        return Forecast(
            tuple(c for c in self.collisions if c.a not in hidden and c.b not in hidden),
            tuple(u for u in self.unknown if u.a not in hidden and u.b not in hidden),
        )

    def joined(self, later: "Forecast") -> "Forecast":
        if not (later.collisions or later.unknown):
            return self
        collisions = tuple((self._by_pair | later._by_pair).values())
        return Forecast(collisions, (*self.unknown, *later.unknown))

    @cached_property
    def _by_pair(self) -> dict[tuple[str, str], Collision]:
        return {(collision.a, collision.b): collision for collision in self.collisions}


NO_FORECAST = Forecast((), ())


def superseded(earlier: Sequence[Collision], later: Sequence[Collision]) -> tuple[Collision, ...]:
    """One for each pair."""
    return tuple({(c.a, c.b): c for c in (*earlier, *later)}.values())


def forecast(
    git: Git,
    graph: Graph,
    conflicts: Conflicts,
    works: Sequence[Work],
    races: Mapping[str, str],
    focus: Set[str] | None = None,
) -> Forecast:
    """`races` names each entrant's race. Only one will land, and none until it is picked.

    With a `focus`, two pieces are compared only if one of them is in it.
    """
    related = sorted((work for work in works if work.fork), key=lambda work: work.name)
    on_base = [((work.head, work.target.head), work) for work in related]
    between = [
        ((a.head, b.head), a, b)
        for a, b in _pairs(related, focus)
        if a.target.name == b.target.name and races.get(a.name, a.name) != races.get(b.name, b.name)
    ]
    pairs = [pair for pair, _ in on_base] + [pair for pair, _, _ in between]
    paths, failed = conflicts.among(list(dict.fromkeys(pairs)))
    base_paths = {work.name: paths[pair] for pair, work in on_base if pair in paths}
    clashes = [(pair, a, b) for pair, a, b in between if pair in paths]
    behind = _behind_base(graph, conflicts, clashes, base_paths)

    found = [
        Collision(work.name, work.target.name, tuple(paths[pair]), work.name, with_base=True)
        for pair, work in on_base
        if pair in paths
    ]
    found += [
        Collision(
            *(a.name, b.name, tuple(paths[pair])),
            gives_way=behind.get((a.name, b.name), who_gives_way(a, b)).name,
            via_base=(a.name, b.name) in behind,
        )
        for pair, a, b in clashes
    ]
    unknown = [
        Unknown(work.name, work.target.name, failed.get(pair, work.problem), with_base=True)
        for work in works
        if (pair := (work.head, work.target.head)) in failed or not work.fork
    ]
    unknown += [Unknown(a.name, b.name, failed[pair]) for pair, a, b in between if pair in failed]
    collisions = tuple(_labelled(git, found, {work.name: work.parent for work in works}))
    return Forecast(collisions, tuple(unknown))


def who_gives_way(a: Work, b: Work) -> Work:
    """A child to its parent, else the unfinished side, else the newer."""
    return max(
        (a, b),
        key=lambda work: (
            work.parent in (a.name, b.name),
            work.unfinished,
            work.began_at,
            work.moved_at,
            work.name,
        ),
    )


def _pairs(works: Sequence[Work], focus: Set[str] | None) -> Iterator[tuple[Work, Work]]:
    if focus is None:
        yield from combinations(works, 2)
        return
    focused = [(place, work) for place, work in enumerate(works) if work.name in focus]
    for place, a in enumerate(works):
        later = works[place + 1 :] if a.name in focus else [b for at, b in focused if at > place]
        yield from ((a, b) for b in later)


def _behind_base(
    graph: Graph,
    conflicts: Conflicts,
    clashes: Sequence[tuple[Pair, Work, Work]],
    base_paths: Mapping[str, list[str]],
) -> dict[tuple[str, str], Work]:
    """Pairs of names where one side conflicts only with base commits that the other already has."""
    suspects = defaultdict(list)
    for _, a, b in clashes:
        for older, newer in ((a, b), (b, a)):
            if older.name in base_paths and not graph.reaches(older.head, newer.fork):
                suspects[older.head, newer.fork, newer.head].append(((a.name, b.name), older))
    proven = sorted(conflicts.only_through_base(suspects))
    return dict(found for case in proven for found in suspects[case])


def _labelled(
    git: Git, found: Sequence[Collision], parent: Mapping[str, str]
) -> Iterator[Collision]:
    generated = generated_among(git, {path for collision in found for path in collision.paths})
    paths_of = {collision.sides: set(collision.paths) for collision in found}
    for collision in found:
        one_step_down = (
            frozenset((parent[name], collision.other_than(name))) for name in collision.works
        )
        yield replace(
            collision,
            generated=tuple(path for path in collision.paths if path in generated),
            inherited=any(
                sides in paths_of and paths_of[sides].issuperset(collision.paths)
                for sides in one_step_down
            ),
        )
