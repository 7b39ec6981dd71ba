"""Forecasts that follow one another, each comparing only the work that has changed."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, replace

from bot.forecast.collisions import NO_FORECAST, Collision, Forecast, collision_from, forecast
from bot.forecast.conflicts import Conflicts
from bot.forecast.lines import Scene
from bot.journal.cache import Cache
from bot.work.piece import Work


@dataclass(frozen=True)
class _Made:
    facts: Mapping[str, str]
    """By name, all about a piece of work that bears on its collisions."""
    forecast: Forecast


class Reviser:
    def __init__(self, cache: Cache, slot: str) -> None:
        """A process begins from the forecast that an earlier one left in the cache's `slot`."""
        self._cache, self._slot = cache, slot
        self._last: _Made | None = None
        self._asked: object = None

    def forecast(
        self, scene: Scene, rules: str, races: Mapping[str, str], focus: Set[str] | None = None
    ) -> Forecast:
        """The same as a forecast from nothing would be."""
        works, asked = scene.works, (scene.works, rules, races, focus)
        if self._last and asked == self._asked:
            return self._last.forecast
        # Stand-ins come with every save, and their verdicts would fill the disk.
        lasting = not (focus and self._last)
        last, focus = self._last or self._stored(), works.keys() if focus is None else focus
        facts = {n: f"{rules} {races.get(n)} {n in focus} {_bearing(w)}" for n, w in works.items()}
        stale = {name for name in {*last.facts, *facts} if last.facts.get(name) != facts.get(name)}
        stale |= {doubt.a for doubt in last.forecast.unknown}
        # Which of a child's collisions are only inherited depends on its parent's.
        stale |= {name for name, work in works.items() if work.parent in stale}
        needed = works.keys() & stale.union(works[name].parent for name in stale & works.keys())
        compared = needed if needed <= focus else focus
        conflicts = Conflicts(scene.repository, self._cache, scene.graph, rules, lasting)
        git, listed = scene.repository.git, list(works.values())
        found = forecast(git, scene.graph, conflicts, listed, races, compared)
        if compared != focus:
            kept = (c for c in last.forecast.collisions if not _is_about(c, stale))
            fresh = (c for c in found.collisions if _is_about(c, stale))
            ordered = sorted((*kept, *fresh), key=lambda c: (not c.with_base, c.a, c.b))
            found = replace(found, collisions=tuple(ordered))
        if stale and not self._last and not found.unknown:
            self._cache.put(self._slot, [facts, list(map(vars, found.collisions))])
        self._last = _Made(facts, last.forecast if found == last.forecast else found)
        # Git may manage next time what it failed at. Work without a fork never gets that far.
        self._asked = None if any(works[doubt.a].fork for doubt in found.unknown) else asked
        return self._last.forecast

    def _stored(self) -> _Made:
        if not (stored := self._cache.get(self._slot)):
            return _Made({}, NO_FORECAST)
        return _Made(stored[0], Forecast(tuple(map(collision_from, stored[1])), ()))


def _bearing(work: Work) -> object:
    age = work.unfinished, work.began_at, work.moved_at
    return work.head, work.target.name, work.target.head, work.fork, work.parent, *age


def _is_about(collision: Collision, names: Set[str]) -> bool:
    return collision.a in names or (collision.b in names and not collision.with_base)
