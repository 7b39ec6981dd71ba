"""One file's change, as numbered rows with the code around them."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from bot.git.diffs import Entry
from bot.git.program import Git, decoded
from bot.judge.change import SAMPLE_BYTES
from bot.secrets import mask
from bot.wording import clipped

SURROUNDING_LINES = 80
MOST_DIFF_BYTES = 20_000_000
"""Of one file. Reading this much would cost several times the default ceiling."""

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_LINE_BREAKS = re.compile("[\r\v\f\x1c-\x1e\x85\u2028\u2029]")


class Row(NamedTuple):
    sign: str
    """One of "+", "-", " ", or "⋮" where lines are left out."""
    number: int
    """In the old file for a removed line, otherwise in the new."""
    line: int
    """Where to send a person: for a removed line, what now stands in its place."""
    code: str

    @property
    def changed(self) -> bool:
        return self.sign in "+-"


GAP = Row("⋮", 0, 0, "⋮")


@dataclass(frozen=True, eq=False)
class Diff:
    entry: Entry
    rows: list[Row]
    complete: bool

    @cached_property
    def sides(self) -> list[list[int]]:
        """The rows of the new file, of the old one, and of both as they are shown."""
        sides = (
            tuple(index for index, row in enumerate(self.rows) if row.sign != other)
            for other in ("-", "+", "")
        )
        return [list(side) for side in dict.fromkeys(sides) if side]

    @cached_property
    def masked(self) -> list[str]:
        """Each row's code. A side is masked whole, since a private key spans lines."""
        texts = [row.code for row in self.rows]
        for side in self.sides[:2]:
            hidden = mask("\n".join(self.rows[index].code for index in side)).split("\n")
            for index, text in zip(side, hidden, strict=True):
                if text != self.rows[index].code:
                    texts[index] = text
        return texts

    @cached_property
    def squashed(self) -> list[str]:
        return list(map(without_layout, self.masked))

    @cached_property
    def name(self) -> str:
        return shown_path(self.entry.path)


def without_layout(code: str) -> str:
    return "".join(code.split())


def shown_path(path: str) -> str:
    """On one line, so that it cannot pass for anything else in a listing."""
    return clipped(" ".join(mask(path).split()), 500)


def has_lines(entry: Entry) -> bool:
    """False of links, submodules, and files that were only renamed or made executable."""
    return entry.old_blob != entry.new_blob


def load(git: Git, entry: Entry) -> Diff:
    edited = bool(entry.old_blob and entry.new_blob)
    command = (
        (
            *("diff", "--text", "--no-ext-diff", "--no-textconv", "--no-color"),
            *("--diff-algorithm=histogram", "--ignore-cr-at-eol", f"-U{SURROUNDING_LINES}"),
            *(entry.old_blob, entry.new_blob),
        )
        if edited
        else ("cat-file", "blob", entry.new_blob or entry.old_blob)
    )
    output = git.first_bytes(MOST_DIFF_BYTES, *command)
    complete = len(output) < MOST_DIFF_BYTES
    text = decoded(output if complete else output[:SAMPLE_BYTES])
    text = text.replace("\r\n", "\n").replace("\ufeff", "")
    lines = _LINE_BREAKS.sub(" ", text).removesuffix("\n").split("\n") if text else []
    sign = "+" if entry.new_blob else "-"
    rows = _patched(lines) if edited else [Row(sign, n, n, code) for n, code in enumerate(lines, 1)]
    return Diff(entry, rows, complete)


def _patched(patch: list[str]) -> list[Row]:
    rows: list[Row] = []
    old = new = 0
    for line in patch:
        sign = line[:1] or " "
        if hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
            rows.append(GAP)
        elif rows and sign in "+- ":
            rows.append(Row(sign, old if sign == "-" else new, new, line[1:]))
            old, new = old + (sign != "+"), new + (sign != "-")
    last = max((row.line for row in rows if row.sign in "+ "), default=0) or 1
    return [row if 0 < row.line <= last else row._replace(line=last) for row in rows[1:]]
