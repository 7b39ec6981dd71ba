"""Keeps the flags that a change brought in, and drops those it only moved or touched."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from bot.judge.change import Hit
from bot.judge.rules.flag import Flag, Rule
from bot.judge.rules.versions import ChangedCode

MOST_NEW_FILES = 50
"""A change with more new code files than this is taken for an import."""


class _Placed(NamedTuple):
    file: ChangedCode
    flag: Flag


_Likeness = Callable[[_Placed], Hashable]


def _same(placed: _Placed) -> Hashable:
    return placed.file.path, placed.flag.scope, _moved(placed)


def _moved(placed: _Placed) -> Hashable:
    return placed.flag.code, placed.flag.setting


def _edited(placed: _Placed) -> Hashable:
    return placed.file.path, placed.flag.scope, placed.flag.gist


def _neighbour(placed: _Placed) -> Hashable:
    return placed.flag.scope


def new_hits(rule: Rule, files: Sequence[ChangedCode]) -> Iterator[Hit]:
    if not rule.in_imports and sum(not file.change.before for file in files) > MOST_NEW_FILES:
        files = [file for file in files if file.change.before]
    files = [file for file in files if file.is_test == rule.for_tests]
    present = {
        file: [_Placed(file, flag) for flag in rule.find(file.after)]
        for file in files
        if rule.may_match(file.language.family, file.change.after, file.added_text)
        or _lost_a_guard(rule, file)
    }
    new = [placed for flags in present.values() for placed in flags if _is_added(placed)]
    for file, flags in present.items():
        new += _exposed(rule, file, flags)
    if not new:
        return
    old = [placed for file in files for placed in _departed(rule, file, present.get(file))]
    for likeness in (_same, _moved, _edited):
        new, old = _unmatched(new, old, likeness), _unmatched(old, new, likeness)
    for file, flag in new:
        yield file.hit(flag.question, flag.lines, flag.code, flag.scope)


def _lost_a_guard(rule: Rule, file: ChangedCode) -> bool:
    return rule.may_be_exposed(file.language.family, file.change.after, file.removed_text)


def _exposed(rule: Rule, file: ChangedCode, present: list[_Placed]) -> list[_Placed]:
    """Flags on untouched lines, in functions that had fewer before."""
    untouched = [placed for placed in present if not _is_added(placed)]
    if not untouched or not _lost_a_guard(rule, file):
        return []
    old = [_Placed(file, flag) for flag in rule.find(file.before)]
    for likeness in (_same, _moved, _edited, _neighbour):
        untouched, old = _unmatched(untouched, old, likeness), _unmatched(old, untouched, likeness)
    return untouched


def _is_added(placed: _Placed) -> bool:
    return not placed.file.change.added.isdisjoint(placed.flag.lines)


def _departed(rule: Rule, file: ChangedCode, present: list[_Placed] | None) -> list[_Placed]:
    """The old version's flags that do not stand untouched in the new one."""
    change = file.change
    if not present and not rule.may_match(file.language.family, change.before, file.removed_text):
        return []
    old = [_Placed(file, flag) for flag in rule.find(file.before)]
    if present is None:
        return [placed for placed in old if not change.removed.isdisjoint(placed.flag.lines)]
    untouched = [placed for placed in present if not _is_added(placed)]
    for likeness in (_same, _edited):
        old, untouched = _unmatched(old, untouched, likeness), _unmatched(untouched, old, likeness)
    return old


def _unmatched(these: list[_Placed], those: list[_Placed], likeness: _Likeness) -> list[_Placed]:
    """Each of `those` accounts for only one of `these`, so a second copy is new."""
    spare = Counter(map(likeness, those))
    left = []
    for placed in these:
        spare[likeness(placed)] -= 1
        if spare[likeness(placed)] < 0:
            left.append(placed)
    return left
