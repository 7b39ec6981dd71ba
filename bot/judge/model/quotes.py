"""Finds in a change the code that a finding quotes."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice

from bot.git import diffs
from bot.git.program import Git
from bot.judge.model.diff import Diff, has_lines, load, without_layout
from bot.judge.model.raised import Raised

MOST_QUOTED_LINES = 12

_MARGIN = re.compile(r"^ *[-+]?(?:\d+\|)?", re.MULTILINE)


@dataclass(frozen=True)
class Candidate:
    """A place that the second pass has yet to confirm."""

    question: str
    diff: Diff
    rows: Sequence[int]
    column: int
    """Where the quote starts in the first row, which may be far too long to show."""
    reason: str
    lines: int = 0
    """As an earlier finding counted them."""

    @property
    def line(self) -> int:
        return self.diff.rows[self.rows[0]].line

    @property
    def code_hash(self) -> str:
        code = "".join(without_layout(self.diff.rows[index].code) for index in self.rows)
        return _hash(self.question, code)

    def overlaps(self, other: "Candidate") -> bool:
        same = (self.question, self.diff) == (other.question, other.diff)
        return same and not set(self.rows).isdisjoint(other.rows)


def still_there(git: Git, start: str, end: str, raised: Raised) -> int:
    """Its line in that change now, or 0."""
    (entries,) = diffs.changed_files(git, [(start, end)])
    for entry in entries:
        if raised.path in (entry.path, entry.old_path) and has_lines(entry):
            diff = load(git, entry)
            for rows in _copies(diff, raised):
                return diff.rows[rows[0]].line
    return 0


def carried_over(diff: Diff, earlier: Iterable[Raised]) -> list[Candidate]:
    """The earlier findings whose code is still in this file."""
    found: list[Candidate] = []
    for raised in earlier:
        if raised.path not in (diff.entry.path, diff.entry.old_path):
            continue
        for rows in _copies(diff, raised):
            column = max(0, diff.masked[rows[0]].find(raised.excerpt.strip("…")))
            candidate = Candidate(raised.question, diff, rows, column, raised.reason, raised.lines)
            if not any(map(candidate.overlaps, found)):
                found.append(candidate)
                break
    return found


def locate(diff: Diff, quote: str, near: int) -> tuple[list[int], int] | None:
    """The rows and column of the nearest copy that touches an added or removed line."""
    for wanted in map(without_layout, (quote, _MARGIN.sub("", quote))):
        if places := list(_places(diff, wanted)) if wanted else []:
            rows, offset = min(places, key=lambda place: abs(diff.rows[place[0][0]].number - near))
            marks = re.finditer(r"\S", diff.masked[rows[0]])
            return rows, next(islice(marks, offset, None)).start()
    return None


def _places(diff: Diff, wanted: str) -> Iterator[tuple[list[int], int]]:
    for side in diff.sides:
        texts = [diff.squashed[index] for index in side]
        starts, whole = [0, *accumulate(map(len, texts))], "".join(texts)
        at = -len(wanted)
        while (at := whole.find(wanted, at + len(wanted))) >= 0:
            first, last = (bisect_right(starts, n) - 1 for n in (at, at + len(wanted) - 1))
            changed = [n for n in range(first, last + 1) if texts[n] and diff.rows[side[n]].changed]
            if changed:
                rows = side[changed[0] : changed[-1] + 1][:MOST_QUOTED_LINES]
                yield rows, max(0, at - starts[changed[0]])


def _copies(diff: Diff, raised: Raised) -> list[list[int]]:
    """Nearest first. Every length is tried, since the code may have been wrapped anew."""
    code = [without_layout(row.code) for row in diff.rows]
    copies = []
    for side in diff.sides:
        for position, first in enumerate(side):
            if not (code[first] and diff.rows[first].changed):
                continue
            rows, text = side[position : position + MOST_QUOTED_LINES], ""
            for count, index in enumerate(rows, 1):
                text += code[index]
                if _hash(raised.question, text) == raised.code_hash:
                    copies.append(rows[:count])
                    break
    return sorted(copies, key=lambda rows: abs(diff.rows[rows[0]].line - raised.line))


def _hash(question: str, code: str) -> str:
    return hashlib.sha256(f"{question} {code}".encode()).hexdigest()[:24]
