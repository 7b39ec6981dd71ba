"""Verdicts that follow from each side's own diff, so that git need not merge the pair.

The work for git grows with the versions of files, not with the pairs. Whatever is in doubt is left
out of the answer.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial

from bot.forecast.hunks import Edit, Hunk, clash, read_hunks, scratch_names
from bot.forecast.overlaps import Plan, TextMerge, plan, rearranged
from bot.forecast.sides import read_fates, read_sides
from bot.git.merges import Pair, attribute, merge_drivers
from bot.git.program import Git
from bot.git.repository import Repository
from bot.journal.cache import Cache, Held, Value

Verdict = list[str] | None
"""The paths that conflict, or None for a clean merge."""

_UNUSUAL_SETTING = re.compile(
    r"merge\.(default|renormalize|renames|renamelimit|(text|union)\.\w+)=.*"
    r"|diff\.(renamelimit=.*|renames=(?!true$|cop).*|algorithm=(?!histogram$).*)",
    re.DOTALL,
)
_TEXT_DRIVERS = ("unspecified", "text")


class Shortcut:
    def __init__(self, repository: Repository, cache: Cache, rules: str) -> None:
        self._repository = repository
        self._cache = cache
        self._rules = rules

    def verdicts(self, git: Git, bases: Mapping[Pair, str]) -> dict[Pair, Verdict]:
        """`bases` holds each pair's only merge base. `git` is written to."""
        spans = {(base, tip) for pair, base in bases.items() for tip in pair}
        # What a busy base gained since an old branch left it can be thousands of paths.
        sides = self._cache.held(
            f"sides {self._rules}", spans, partial(read_sides, git), lambda s: 1 + len(s.paths) / 5
        )
        verdicts: dict[Pair, Verdict] = {}
        overlapping, deleting = {}, set()
        for pair, base in bases.items():
            ours, theirs = (base, pair[0]), (base, pair[1])
            one, other = sides[ours], sides[theirs]
            if rearranged(one, other):
                continue
            if shared := one.paths & other.paths:
                overlapping[pair] = ours, theirs
                if not shared.isdisjoint(one.deleted):
                    deleting.add(ours)
                if not shared.isdisjoint(other.deleted):
                    deleting.add(theirs)
            else:
                verdicts[pair] = None
        if not overlapping or self._has_unusual_settings():
            return verdicts
        fates = self._held(
            "fates", deleting, lambda new: read_fates(git, {s: sides[s] for s in new})
        )
        plans = {
            pair: found
            for pair, (ours, theirs) in overlapping.items()
            if (
                found := plan(
                    sides[ours], sides[theirs], fates.get(ours, {}), fates.get(theirs, {})
                )
            )
        }
        return verdicts | self._carry_out(git, plans)

    def _carry_out(self, git: Git, plans: Mapping[Pair, Plan]) -> dict[Pair, Verdict]:
        clashes = self._clashes(git, {merge for _, merges in plans.values() for merge in merges})
        verdicts = {}
        for pair, (conflicts, merges) in plans.items():
            for merge in merges:
                if (found := clashes[merge]) is None:
                    break
                if found:
                    conflicts.append(merge.path)
            else:
                verdicts[pair] = sorted(conflicts) or None
        return verdicts

    def _clashes(self, git: Git, merges: set[TextMerge]) -> dict[TextMerge, bool | None]:
        edits = {(m.base, blob) for m in merges if m.base for blob in (m.ours, m.theirs)}
        hunks = self._held("hunks", edits, partial(self._hunks, git))
        paths = {merge.path for merge in merges}
        drivers = self._held("drivers", paths, partial(merge_drivers, self._repository))

        def clashes(path: str, base: str, ours: str, theirs: str) -> bool | None:
            driver = drivers[path]
            if not base:
                return driver in _TEXT_DRIVERS or None
            one, other = hunks.get((base, ours)), hunks.get((base, theirs))
            if not (one and other):
                return None
            if driver in _TEXT_DRIVERS:
                return clash(one, other)
            return False if driver == "union" else None

        return {merge: clashes(*merge) for merge in merges}

    def _hunks(self, git: Git, edits: list[Edit]) -> dict[Edit, list[Hunk] | None]:
        # A pattern such as `* diff` would have git show binary files as text.
        styles = self._held("styles", scratch_names(len(edits)), partial(attribute, git, "diff"))
        return read_hunks(git, sorted(edits)) if set(styles.values()) == {"unspecified"} else {}

    def _has_unusual_settings(self) -> bool:
        def read(_: object) -> dict[str, bool]:
            settings = map("=".join, self._repository.settings().items())
            return {"unusual": any(map(_UNUSUAL_SETTING.fullmatch, settings))}

        return self._held("settings", ["unusual"], read)["unusual"]

    def _held(
        self, kind: str, keys: Iterable[Held], compute: Callable[[list[Held]], Mapping[Held, Value]]
    ) -> dict[Held, Value]:
        return self._cache.held(f"{kind} {self._rules}", keys, compute)
