"""The lines at which the two sides of a collision meet, each as numbered in its own file."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bot.forecast.collisions import Collision
from bot.git.history import Graph
from bot.git.program import Git, GitError, as_lines
from bot.git.repository import Repository
from bot.journal.cache import Cache
from bot.work.piece import Work

MOST_PATHS = 3
"""Of one collision."""

Span = tuple[int, int]
"""A first and a last line."""
Spots = dict[str, dict[str, list[Span]]]
"""By path, then by side."""
_Case = tuple[str, str, str, str]
"""A merge base, the two heads and a path."""

_COMPARISON = re.compile(r"^[0-9a-f]{40,}\n", re.MULTILINE)
_FILE = re.compile(r"^diff --git (?:a/(.*) b/\1|.*)\n", re.MULTILINE)
_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@.*\n", re.MULTILINE)


@dataclass(frozen=True)
class Scene:
    """What a forecast was made from."""

    repository: Repository
    graph: Graph
    works: Mapping[str, Work]


class _Hunk(NamedTuple):
    start: int
    end: int
    """Both are places between the old file's lines."""
    text: str
    lines: Span


@dataclass(frozen=True)
class Lines:
    cache: Cache
    committed: Scene
    live: Scene | None = None

    def of(self, collisions: Sequence[Collision]) -> dict[Collision, Spots]:
        """A file that is binary, renamed or unreadable has none, and is only named."""
        found: dict[Collision, Spots] = {collision: {} for collision in collisions}
        for scene, uncommitted in ((self.committed, False), (self.live, True)):
            if scene:
                chosen = (c for c in collisions if bool(c.uncommitted) == uncommitted)
                found.update(self._within(scene, chosen))
        return found

    def _within(self, scene: Scene, collisions: Iterable[Collision]) -> dict[Collision, Spots]:
        cases = [(c, case) for c in collisions for case in _cases(scene, c)]
        try:
            git, keys = scene.repository.git, [case for _, case in cases]
            spans = self.cache.through("lines", keys, lambda new: _compare(git, new))
        except GitError:
            return {}
        found: dict[Collision, Spots] = defaultdict(dict)
        for collision, case in cases:
            if spans[case][0]:
                found[collision][case[3]] = {
                    side: [(first, last) for first, last in own]
                    for side, own in zip((collision.a, collision.b), spans[case], strict=True)
                }
        return found


def joined(spans: Iterable[Span]) -> list[Span]:
    result: list[Span] = []
    for first, last in sorted(spans):
        if result and first <= result[-1][1] + 1:
            first, last = result[-1][0], max(last, result.pop()[1])
        result.append((first, last))
    return result


def _cases(scene: Scene, collision: Collision) -> Iterator[_Case]:
    works = [scene.works.get(name) for name in collision.works]
    heads = [work.head for work in works if work and work.fork]
    if len(heads) == len(works):
        one, other = (*heads, scene.works[collision.a].target.head)[:2]
        for base in scene.graph.merge_bases(one, other)[:1]:
            yield from ((base, one, other, path) for path in collision.written_paths[:MOST_PATHS])


def _compare(git: Git, cases: Sequence[_Case]) -> dict[_Case, tuple[list[Span], list[Span]]]:
    changes = list({(base, head) for base, *heads, _ in cases for head in heads})
    patches = git.text(
        *("--literal-pathspecs", "diff-tree", "--stdin", "--always", "-r", "-p", "-U0"),
        *("--histogram", "--no-indent-heuristic", "--no-renames", "--inter-hunk-context=0", "--"),
        *{case[3] for case in cases},
        stdin=as_lines(f"{head} {base}" for base, head in changes),
    )
    files = {}
    for change, patch in zip(changes, _COMPARISON.split(patches)[1:], strict=True):
        parts = _FILE.split(patch)
        files[change] = dict(zip(parts[1::2], parts[2::2], strict=True))
    found = {}
    for base, one, other, path in cases:
        ours, theirs = (_hunks(files[base, head].get(path, "")) for head in (one, other))
        found[base, one, other, path] = _meeting(ours, theirs)
    return found


def _hunks(patch: str) -> list[_Hunk]:
    parts, hunks = _HUNK.split(patch), []
    for at in range(1, len(parts), 5):
        old, removed, new, added = (int(number or 1) for number in parts[at : at + 4])
        start, first = old - bool(removed), max(new, 1)
        lines = first, first + max(added - 1, 0)
        hunks.append(_Hunk(start, start + removed, parts[at + 4], lines))
    return hunks


def _meeting(ours: list[_Hunk], theirs: list[_Hunk]) -> tuple[list[Span], list[Span]]:
    """Git lets no two changes touch, unless they are the same change."""
    pairs, passed = [], 0
    for hunk in ours:
        while passed < len(theirs) and theirs[passed].end < hunk.start:
            passed += 1
        for at in range(passed, len(theirs)):
            if theirs[at].start > hunk.end:
                break
            if theirs[at][:3] != hunk[:3]:
                pairs.append((hunk.lines, theirs[at].lines))
    return joined(one for one, _ in pairs), joined(other for _, other in pairs)
