"""Forecasts that follow one another, each comparing only the work that has changed."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, replace

from bot.forecast.collisions import NO_FORECAST, Collision, Forecast, forecast
from bot.forecast.conflicts import Conflicts
from bot.forecast.lines import Scene
from bot.journal.cache import Cache
from bot.work.piece import Work


@dataclass(frozen=True)
class _Made:
    rules: str
    races: Mapping[str, str]
    works: Mapping[str, Work]
    focus: Set[str]
    forecast: Forecast


class Reviser:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._last = _Made("", {}, {}, set(), NO_FORECAST)

    def forecast(
        self, scene: Scene, rules: str, races: Mapping[str, str], focus: Set[str] | None = None
    ) -> Forecast:
        """The same as a forecast from nothing would be."""
        last, works = self._last, scene.works
        now = _Made(rules, races, works, set(works) if focus is None else focus, last.forecast)
        # Git may manage next time what it failed at. Work without a fork never gets that far.
        failed = {d.a for d in last.forecast.unknown if last.works[d.a].fork}
        if now == last and not failed:
            return last.forecast
        stale = _changed(last, now) | failed
        # Which of a child's collisions are only inherited depends on its parent's.
        stale |= {name for name, work in works.items() if work.parent in stale}
        needed = works.keys() & stale.union(works[name].parent for name in stale & works.keys())
        compared = needed if needed <= now.focus else now.focus
        conflicts = Conflicts(scene.repository, self._cache, scene.graph, rules)
        git, listed = scene.repository.git, list(works.values())
        found = forecast(git, scene.graph, conflicts, listed, races, compared)
        if compared != now.focus:
            kept = (c for c in last.forecast.collisions if not _is_about(c, stale))
            fresh = (c for c in found.collisions if _is_about(c, stale))
            ordered = sorted((*kept, *fresh), key=lambda c: (not c.with_base, c.a, c.b))
            found = replace(found, collisions=tuple(ordered))
        found = last.forecast if found == last.forecast else found
        self._last = replace(now, forecast=found)
        return found


def _changed(last: _Made, now: _Made) -> set[str]:
    def facts(made: _Made, name: str) -> object:
        return made.rules, made.works.get(name), made.races.get(name), name in made.focus

    return {name for name in {*last.works, *now.works} if facts(last, name) != facts(now, name)}


def _is_about(collision: Collision, names: Set[str]) -> bool:
    return collision.a in names or (collision.b in names and not collision.with_base)
