"""The order of versions, and the stretches of them that an advisory covers."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from bot.packages.package import Ecosystem

Rank = tuple[Any, ...]

_FIRST: Rank = (0,)
_LAST: Rank = (2,)
_UNORDERED: Rank = (3,)
"""Beyond every span, so that no fix is claimed for it."""


class Span(NamedTuple):
    start: Rank
    end: Rank
    fix: str = ""
    """The version at its end. Without one, the end is itself affected."""

    def holds(self, version: Rank) -> bool:
        return self.start <= version < self.end or (version == self.end and not self.fix)


def rank(ecosystem: Ecosystem, version: str) -> Rank:
    import semver
    from packaging.version import Version

    try:
        if ecosystem == "PyPI":
            return 1, Version(version)
        return 1, semver.Version.parse(version.removeprefix("v"), optional_minor_and_patch=True)
    except ValueError:
        return _UNORDERED


def spans(ecosystem: Ecosystem, events: Sequence[Mapping[str, str]]) -> Iterator[Span]:
    """OSV's events come in any order."""
    ranked = sorted(
        (_FIRST if version == "0" else rank(ecosystem, version), kind, version)
        for event in events
        for kind, version in event.items()
    )
    start = None
    # At one version, the kinds' alphabetical order is right: fixed, introduced, last_affected.
    for place, kind, version in ranked:
        if place == _UNORDERED:
            break
        if kind == "introduced":
            start = start or place
        elif start and kind != "limit":
            yield Span(start, place, version if kind == "fixed" else "")
            start = None
    if start:
        yield Span(start, _LAST)
