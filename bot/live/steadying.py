"""Keeps a warning up for a while after its uncommitted edit has gone, since it may come back."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from bot.forecast.collisions import Collision, Forecast
from bot.forecast.warnings import REOPEN_SECONDS

FIRST_HOLD_SECONDS = 15
LONGEST_HOLD_SECONDS = 600


@dataclass
class _Seen:
    collision: Collision
    hold: float = FIRST_HOLD_SECONDS
    gone_at: float | None = None

    def has_ended(self, now: float) -> bool:
        return self.gone_at is not None and now - self.gone_at >= self.hold


class Steadying:
    def __init__(self) -> None:
        self._seen: dict[frozenset[str], _Seen] = {}
        self._owners: Mapping[Path, str] = {}

    def steadied(self, forecast: Forecast, now: float, owners: Mapping[Path, str]) -> Forecast:
        """Each return doubles the time for which it must stay away. `owners` are of worktrees."""
        renamed = {name for tree, name in self._owners.items() if owners.get(tree, name) != name}
        self._owners = owners
        for collision in forecast.uncommitted:
            seen = self._seen.setdefault(collision.sides, _Seen(collision))
            if seen.gone_at is not None:
                seen.hold = min(2 * seen.hold, LONGEST_HOLD_SECONDS)
            seen.collision, seen.gone_at = collision, None
        held = []
        for sides, seen in list(self._seen.items()):
            committed = forecast.real.get(sides)
            if committed and committed.uncommitted:
                continue
            seen.gone_at = now if seen.gone_at is None else seen.gone_at
            took_over = committed and set(committed.paths).issuperset(seen.collision.paths)
            moved_on = not renamed.isdisjoint(seen.collision.uncommitted)
            if took_over or moved_on or now - seen.gone_at > REOPEN_SECONDS:
                del self._seen[sides]
            elif not seen.has_ended(now):
                held.append(seen.collision)
        return forecast.joined(replace(forecast, collisions=tuple(held), unknown=()))
