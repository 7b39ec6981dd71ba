"""The lines that one version of a file changed, and whether two versions can be merged."""

import re
from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple
from zlib import crc32

from bot.git.program import Git, as_lines
from bot.git.shares import in_shares

Edit = tuple[str, str]
"""A file's blob before and after."""

_EDITS_WORTH_A_PROCESS = 40
_FILE = re.compile(rb"\ndiff --git a/(\d+) ")
_STEP = re.compile(
    rb"\n(?:@@ -(\d+)(,0)?.*|( ).*(?:\n\\.*)?)"
    rb"|(?=\n[-+])((?:\n-.*)*)(?:\n\\.*)?((?:\n\+.*)*)(\n\\.*)?"
)


class Hunk(NamedTuple):
    start: int
    end: int
    """The old lines that it replaces, as a slice."""
    weight: int
    """Checksums of the new lines less those of the old. Equal results have equal weights."""
    digest: bytes


def scratch_names(count: int) -> list[str]:
    """The paths under which `read_hunks` shows that many edits to git."""
    return [str(number) for number in range(count)]


def read_hunks(git: Git, edits: Sequence[Edit]) -> dict[Edit, list[Hunk] | None]:
    """The hunks that a merge would find, or None for a binary or very large file."""
    found: dict[Edit, list[Hunk] | None] = {}

    def compare(share: Sequence[Edit]) -> None:
        named = list(zip(scratch_names(len(share)), share, strict=True))
        before, after = ([f"100644 blob {e[end]}\t{name}" for name, e in named] for end in (0, 1))
        trees = git.text("mktree", "--batch", "--missing", stdin=as_lines([*before, "", *after]))
        # With no context at all, git trims the common tail first and can find other hunks.
        patch = git.raw(
            *("-c", "diff.suppressBlankEmpty=false", "diff-tree", "-p", "-U1", "--histogram"),
            *("--no-indent-heuristic", "--no-renames", *trees.split()),
        )
        _, *parts = _FILE.split(b"\n" + patch)
        for name, text in zip(parts[::2], parts[1::2], strict=True):
            found[share[int(name)]] = _parse(text)

    in_shares(compare, edits, _EDITS_WORTH_A_PROCESS)
    return found


def _parse(patch: bytes) -> list[Hunk] | None:
    if (first := patch.find(b"\n@@ ")) < 0:
        return None
    hunks, line = [], 0
    for number, was_empty, context, removed, added, unended in _STEP.findall(patch, first):
        if context:
            line += 1
        elif number:
            line = int(number) - (not was_empty)
        else:
            old, new = removed.split(b"\n-")[1:], added.split(b"\n+")[1:]
            weight = sum(map(crc32, new)) - sum(map(crc32, old)) + len(new) - len(old)
            digest = blake2b(added + unended, digest_size=16).digest()
            hunks.append(Hunk(line, line + len(old), weight, digest))
            line += len(old)
    return hunks


def clash(ours: list[Hunk], theirs: list[Hunk]) -> bool | None:
    """Whether the two conflict, or None when different hunks may come to the same text.

    Git takes hunks that overlap or touch as one region, which conflicts if the sides differ there.
    """
    doubt = False
    mine = yours = 0
    while mine < len(ours) and yours < len(theirs):
        one, other = ours[mine], theirs[yours]
        if one.end < other.start:
            mine += 1
        elif other.end < one.start:
            yours += 1
        elif one == other:
            mine, yours = mine + 1, yours + 1
        else:
            end, balance = max(one.end, other.end), 0
            while True:
                if mine < len(ours) and (hunk := ours[mine]).start <= end:
                    mine, balance = mine + 1, balance + hunk.weight
                elif yours < len(theirs) and (hunk := theirs[yours]).start <= end:
                    yours, balance = yours + 1, balance - hunk.weight
                else:
                    break
                end = max(end, hunk.end)
            if balance:
                return True
            doubt = True
    return None if doubt else False
