"""Decides which flagged places are findings we already have."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from bot.judge.change import Hit
from bot.judge.findings import Finding


class Place(NamedTuple):
    """A hit without the code itself, which may hold a secret."""

    question: str
    path: str
    line: int
    excerpt: str
    scope: str
    code_hash: str


def place_of(hit: Hit) -> Place:
    code_hash = hashlib.sha256(f"{hit.question} {hit.code}".encode()).hexdigest()[:24]
    return Place(hit.question, hit.path, hit.line, hit.excerpt, hit.scope, code_hash)


def recognise(places: Sequence[Place], known: Sequence[Finding]) -> list[Finding | None]:
    """The finding that each place is, or None for a new instance.

    Among copies of the same code, the same file and function come first, then the same excerpt,
    then the nearest line. Code that left one place and appears in another has moved, but a finding
    that was already gone returns only where it was.
    """
    by_code = defaultdict(list)
    for finding in known:
        by_code[finding.code_hash].append(finding)
    spots = defaultdict(list)
    for number, place in enumerate(places):
        spots[place.code_hash].append(number)

    matched: list[Finding | None] = [None] * len(places)
    for code_hash, numbers in spots.items():
        free = by_code[code_hash]
        for shared in (("path", "scope", "excerpt"), ("path", "scope"), ("path",), ("scope",), ()):
            unmatched = defaultdict(list)
            for number in numbers:
                if not matched[number]:
                    unmatched[tuple(getattr(places[number], key) for key in shared)].append(number)
            left = []
            for finding in sorted(free, key=lambda f: (f.state != "present", f.line)):
                alike = unmatched[tuple(getattr(finding, key) for key in shared)]
                if alike and (finding.state == "present" or len(shared) > 1):
                    nearest = min(alike, key=lambda number: abs(places[number].line - finding.line))
                    alike.remove(nearest)
                    matched[nearest] = finding
                else:
                    left.append(finding)
            free = left
    return matched
