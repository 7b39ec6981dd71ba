"""Cuts a change into sections of files, and packs those into parts that fit one request."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from bot.judge.model.diff import GAP, SURROUNDING_LINES, Diff
from bot.judge.model.files import status
from bot.judge.model.quotes import Candidate

PART_CHARACTERS = 60_000
PART_FILES = 25
CONTEXT_LINES = 15
LINE_CHARACTERS = 1000
"""A longer line is shown in pieces. Nothing this small is halved."""
_PIECE_OVERLAP = 100


@dataclass(frozen=True)
class Section:
    diff: Diff
    lines: Sequence[tuple[int, str]]
    """Each is a row's index, and the row or a piece of it as the model sees it."""

    @cached_property
    def text(self) -> str:
        shown, previous = [heading(self.diff)], self.lines[0][0]
        for index, line in self.lines:
            shown += [GAP.code, line] if index > previous + 1 else [line]
            previous = index
        return "\n".join(shown)

    @property
    def changed_rows(self) -> list[int]:
        return [index for index, _ in self.lines if self.diff.rows[index].changed]

    def holds(self, row: int) -> bool:
        return self.lines[0][0] <= row <= self.lines[-1][0]

    def halves(self) -> list["Section"]:
        """They overlap, so that code at the cut is seen whole. Empty if it is too small."""
        if len(self.lines) < 2 or len(self.text) <= LINE_CHARACTERS:
            return []
        middle, overlap = len(self.lines) // 2, min(CONTEXT_LINES, len(self.lines) // 8)
        halves = (self.lines[: middle + overlap], self.lines[middle - overlap :])
        return [half for lines in halves if (half := Section(self.diff, lines)).changed_rows]


def sections_of(diff: Diff) -> list[Section]:
    changed = bytes(row.changed for row in diff.rows)
    lines = [
        (index, shown_row(diff, index, column))
        for index, text in enumerate(diff.masked)
        if 1 in changed[max(0, index - CONTEXT_LINES) : index + CONTEXT_LINES + 1]
        for column in range(0, max(1, len(text) - _PIECE_OVERLAP), LINE_CHARACTERS - _PIECE_OVERLAP)
    ]
    return _fitted(Section(diff, lines)) if lines else []


def packed(sections: Iterable[Section]) -> Iterator[list[Section]]:
    part: list[Section] = []
    for section in sections:
        size = sum(len(each.text) for each in (*part, section))
        if part and (size > PART_CHARACTERS or len(part) == PART_FILES):
            yield part
            part = []
        part.append(section)
    if part:
        yield part


def joined(sections: Iterable[Section]) -> str:
    return "\n\n".join(section.text for section in sections)


def heading(diff: Diff) -> str:
    return f"=== {diff.name}\n({status(diff.entry)})"


def shown_row(diff: Diff, index: int, column: int = 0) -> str:
    row = diff.rows[index]
    if row.sign == GAP.sign:
        return GAP.code
    return f"{row.sign}{row.number}|{diff.masked[index][column : column + LINE_CHARACTERS]}"


def around(candidate: Candidate, lines: int = SURROUNDING_LINES) -> str:
    """The quoted rows, with this many on either side."""
    diff, first, last = candidate.diff, candidate.rows[0], candidate.rows[-1]
    span = range(max(0, first - lines), min(len(diff.rows), last + lines + 1))
    is_long = len(diff.masked[first]) > LINE_CHARACTERS
    column = max(0, candidate.column - LINE_CHARACTERS // 3) if is_long else 0
    rows = span if lines else candidate.rows
    return "\n".join([heading(diff), *(shown_row(diff, n, column * (n == first)) for n in rows)])


def _fitted(section: Section) -> list[Section]:
    if sum(len(line) + 1 for _, line in section.lines) <= PART_CHARACTERS:
        return [section]
    return [fitted for half in section.halves() for fitted in _fitted(half)]
