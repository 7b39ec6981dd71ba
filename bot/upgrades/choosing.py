"""Which releases are worth moving to, and which of those are bumped."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from bot.upgrades.bump import Bump
from bot.upgrades.need import Need
from bot.upgrades.releases import Release
from bot.upgrades.versions import Version, allows, moved

MOST_BUMPS = 20
YOUNGEST_SECONDS = 3 * 86400

_PYTHONS = [Version((), "", (3, minor, 99), True) for minor in range(40)]


@dataclass
class Choice:
    possible: list[Bump] = field(default_factory=list)
    named: list[Bump] = field(default_factory=list)
    undated: bool = False
    """Whether a release was passed over for want of a date."""


def choose(needs: Sequence[Need], releases: Sequence[Release], pythons: str, now: float) -> Choice:
    """The newest release of each size. `needs` are the mentions of one locked version."""
    package, current, choice = needs[0].package, needs[0].version, Choice()
    own = next((release.pythons for release in releases if release.version == current), "")
    oldest = _oldest_python(pythons or ">={}.{}".format(*sys.version_info), own)
    taken: set[object] = set()
    for release in sorted(releases, reverse=True):
        version, size = release.version, current.step_to(release.version)
        if version <= current or size in taken or release.withdrawn or not version.stable:
            continue
        if version.variant != current.variant or not allows("PyPI", release.pythons, oldest):
            continue
        ranges = (moved(package.ecosystem, need.mention.allowed, version) for need in needs)
        held = size == "major" or None in ranges
        if held and (size, "held") in taken:
            continue
        if (published := release.published()) is None:
            choice.undated = True
            taken.add(size)
        elif now - published >= YOUNGEST_SECONDS:
            where = package.file, package.ecosystem, package.name
            bump = Bump(*where, package.version, version.text, size)
            (choice.named if held else choice.possible).append(bump)
            taken.add((size, "held") if held else size)
    return choice


def _oldest_python(project: str, package: str) -> Version:
    """The oldest that the locked release serves here, which a newer one must serve too."""
    both = (v for v in _PYTHONS if allows("PyPI", project, v) and allows("PyPI", package, v))
    return next(both, _PYTHONS[sys.version_info.minor])


def together(bumps: Iterable[Bump]) -> list[list[Bump]]:
    """Patches first. Files that lock the same package move as one, lest they disagree."""
    groups: dict[tuple[bool, str, str, str], list[Bump]] = {}
    for bump in sorted(set(bumps)):
        key = bump.size != "patch", bump.ecosystem, bump.name, bump.wanted
        groups.setdefault(key, []).append(bump)
    return [groups[key] for key in sorted(groups)]


def first_twenty(bumps: Iterable[Bump], skip: Callable[[Bump], bool]) -> tuple[list[Bump], int]:
    """Also how many were left for later."""
    groups = together(bump for bump in bumps if not skip(bump))
    taken: list[Bump] = []
    for group in groups:
        if taken and len(taken) + len(group) > MOST_BUMPS:
            break
        taken += group[:MOST_BUMPS]
    return taken, sum(map(len, groups)) - len(taken)
