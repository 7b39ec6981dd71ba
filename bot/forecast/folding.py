"""A forecast as everybody outside a race sees it: all its entrants are one piece of work."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from bot.forecast.collisions import Collision, Forecast


def folded(forecast: Forecast, races: Mapping[str, str]) -> Forecast:
    """`races` names each entrant's race."""
    if not races:
        return forecast
    alike = defaultdict(list)
    for collision in forecast.collisions:
        collision = collision.renamed(races)
        alike[collision.a, collision.b].append(collision)
    doubts = (
        replace(doubt, a=races.get(doubt.a, doubt.a), b=races.get(doubt.b, doubt.b))
        for doubt in forecast.unknown
    )
    unknown = {frozenset((doubt.a, doubt.b)): doubt for doubt in doubts}
    return Forecast(tuple(map(_as_one, alike.values())), tuple(unknown.values()))


def _as_one(alike: Sequence[Collision]) -> Collision:
    own = [collision for collision in alike if collision.is_own] or alike
    if len(own) == 1:
        return own[0]
    paths = tuple(sorted({path for collision in own for path in collision.paths}))
    generated = tuple(sorted({path for collision in own for path in collision.generated}))
    return replace(own[0], paths=paths, generated=generated)
