"""A test that used to run in full, and was switched off or loosened without a plain skip."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from bot.judge.change import Hit
from bot.judge.rules.stripped_test import assertions_in, tests_in
from bot.judge.rules.syntax import first_line, flat, lines_of, of_kind, start, statements
from bot.judge.rules.versions import ChangedCode

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_SKIP = re.compile(
    r"^\s*(?:@[\w.]*(?:skip|xfail)\w*\(|(?:t|this|test|pytest|self)\.[sS]kip\w*\("
    r"|[\w.]*[sS]kip_?(?:[oO]n|[iI]f)\w*\(|[sS]kip: +true)"
)
_NEEDS_SOMETHING = re.compile(
    r"(?i)requir|need|support|avail|install|import|missing|without|version|short|unless|\bno[t_ ]"
)
_CUE = re.compile(r"(?i)skip|xfail|return|test|\.todo|assert|expect|\"\"\"|'''")
_EXACT = re.compile(
    r"assert(?P<a>.+?)==.+|self\.assertEqual\((?P<b>.+),.+\)"
    r"|expect\((?P<c>.+)\)\.to(?:Be|Equal|StrictEqual)\(.+\)"
)
_VAGUE = re.compile(
    r"assert(?P<a>[^=<>]+?)(?:isnotNone)?|self\.assert(?:True|IsNotNone)\((?P<b>.+)\)"
    r"|expect\((?P<c>.+)\)\.(?:toBeDefined|toBeTruthy|not\.toBeNull)\(\)"
)


def hits(files: Sequence[ChangedCode]) -> Iterator[Hit]:
    seen = set()
    for file in files:
        is_edited = file.is_test and file.change.before and _CUE.search(file.added_text)
        if not is_edited or file.language.family == "shell":
            continue
        before, after = tests_in(file.before), tests_in(file.after)
        for name, old in before.items():
            new = after.get(name)
            if new and file.change.added.isdisjoint(_span(new)):
                continue
            found = _weakening(old, new, file) if new else _hiding(old, name, file)
            for line in islice(found, 1):
                code = file.after.lines[line - 1].strip()
                # Skips that one change puts on many tests are one decision.
                skip = _SKIP.match(code)
                if not skip or skip[0] not in seen:
                    seen.add(skip and skip[0])
                    yield file.hit("weakened-test", [line], code, name)


def _span(test: SgNode) -> range:
    holder = test.parent()
    return lines_of(holder if holder and holder.kind() == "decorated_definition" else test)


def _weakening(old: SgNode, new: SgNode, file: ChangedCode) -> Iterator[int]:
    added = sorted(file.change.added.intersection(_span(new)))
    if not any(_SKIP.match(file.before.lines[number - 1]) for number in _span(old)):
        for number in added:
            around = " ".join(file.after.lines[max(number - 2, 0) : number + 2])
            if _SKIP.match(file.after.lines[number - 1]) and not _NEEDS_SOMETHING.search(around):
                yield number
    checks = assertions_in(file.after, new)
    own = [new] if new.field("body") else of_kind(new, *file.language.functions)[:1]
    for step in (step for function in own for step in statements(function.field("body"))):
        is_early = flat(step) == "return" and any(start(check) > start(step) for check in checks)
        if is_early and first_line(step) in added:
            yield first_line(step)
    was, now = set(map(flat, assertions_in(file.before, old))), set(map(flat, checks))
    pinned = {_subject(_EXACT, code) for code in was - now if not re.search("(?i)true|false", code)}
    for check in checks:
        subject = _subject(_VAGUE, flat(check))
        if (
            subject
            and subject in pinned
            and flat(check) not in was
            and sum(subject in code for code in now) == 1
        ):
            yield first_line(check)


def _subject(shape: re.Pattern[str], code: str) -> str:
    found = shape.fullmatch(code[:500])
    return next(filter(None, found.groups())) if found else ""


def _hiding(old: SgNode, name: str, file: ChangedCode) -> Iterator[int]:
    """The test is still in the file, in a form that the runner does not collect."""
    own = re.escape(name.rpartition(".")[2])
    renamed = rf"(?:def|func) (?:_+|x|(?i:skip|disabled?|no|dont|off)_?){own}\(|\.todo\(.{own}.\)"
    for number in sorted(file.change.added):
        # A test that became a helper is called from somewhere.
        if (
            re.search(renamed, "".join(file.after.lines[number - 1 : number]))
            and len(re.findall(own, file.change.after)) == 1
        ):
            yield number
    if file.language.family == "python":
        for text in file.after.root.find_all(kind="string", regex=rf"def {own}\("):
            if flat(old) in flat(text):
                yield first_line(text)
