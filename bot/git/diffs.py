"""What differs between commits. Many comparisons share one git process."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from bot.git.program import Git, GitError, as_lines, decoded
from bot.git.shares import in_shares

Range = tuple[str, str]
"""The commit a change starts from, and the one it ends at."""

_RANGES_WORTH_A_PROCESS = 40
_HUNK_OR_BLOBS = re.compile(
    rb"^(?:index (\w+)\.\.(\w+)|@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)", re.MULTILINE
)


class Entry(NamedTuple):
    """One changed path. A blob is empty on a side where the path is absent or not a plain file."""

    path: str
    old_path: str
    old_blob: str
    new_blob: str
    deleted: bool
    folder: bool
    added: bool
    added_lines: int = 0
    removed_lines: int = 0


@dataclass(frozen=True)
class ChangedLines:
    removed: set[int]
    added: set[int]


def changed_files(git: Git, ranges: Sequence[Range]) -> list[list[Entry]]:
    """Each range's files as a reviewer sees them: renames followed, lines counted."""
    return _compare(git, ranges, "--numstat", "-M")


def changed_paths(git: Git, ranges: Sequence[Range]) -> list[list[Entry]]:
    """Each range's files and the folders above them, without reading any file."""
    return _compare(git, ranges, "-t", "--no-renames")


def with_copies(git: Git, ranges: Sequence[Range]) -> list[list[Entry]]:
    """Each range's files. A new one that resembles a changed or deleted one has its `old_path`."""
    return _compare(git, ranges, "-C", "-l0", "--no-rename-empty")


def _compare(git: Git, ranges: Sequence[Range], *options: str) -> list[list[Entry]]:
    found: dict[Range, list[Entry]] = {}

    def compare(share: Sequence[Range]) -> None:
        output = git.text(
            *("diff-tree", "--stdin", "--always", "-r", "-z", "--raw", "--ignore-submodules=none"),
            *options,
            stdin=as_lines(f"{end} {start}" for start, end in share),
        )
        if len(comparisons := _parse(output)) != len(share):
            raise GitError("a commit is missing from the repository")
        found.update(zip(share, comparisons, strict=True))

    in_shares(compare, ranges, _RANGES_WORTH_A_PROCESS)
    return [found[span] for span in ranges]


def _entry(summary: str, old_path: str, path: str) -> Entry:
    old_mode, new_mode, old_id, new_id, status = summary[1:].split()
    return Entry(
        path=path,
        old_path=old_path,
        old_blob=old_id if old_mode.startswith("100") else "",
        new_blob=new_id if new_mode.startswith("100") else "",
        deleted=status == "D",
        folder="040000" in (old_mode, new_mode),
        added=status == "A",
    )


def _parse(output: str) -> list[list[Entry]]:
    """Each comparison prints a commit id, then raw entries, then line counts in the same order."""
    comparisons: list[list[Entry]] = []
    fields = iter(output.split("\0")[:-1])
    entry = cache(_entry)  # Ranges that span the same commits repeat their entries.
    counted = 0
    for field in fields:
        if field.startswith(":"):
            old_path = next(fields)
            # Only the status of a rename or a copy ends in a score.
            path = next(fields) if field[-1].isdigit() else old_path
            comparisons[-1].append(entry(field, old_path, path))
        elif "\t" in field:
            added, removed, path = field.split("\t", 2)
            if not path:  # A rename's two paths follow.
                next(fields), next(fields)
            if added != "-":
                entries = comparisons[-1]
                entries[counted] = entries[counted]._replace(
                    added_lines=int(added), removed_lines=int(removed)
                )
            counted += 1
        else:
            comparisons.append([])
            counted = 0
    return comparisons


def changed_lines(
    git: Git, start: str, end: str, leave_out: Iterable[str]
) -> dict[tuple[str, str], ChangedLines]:
    """The line numbers that differ in each edited file, by its old and new blob."""
    patch = git.raw(
        *("diff-tree", "-r", "-p", "-U0", "-M", "--text", "--full-index", "--diff-filter=MR"),
        *(start, end, "--"),
        *(f":(top,exclude,literal){path}" for path in leave_out),
    )
    by_blobs: dict[tuple[str, str], ChangedLines] = {}
    lines = ChangedLines(set(), set())
    for old_blob, new_blob, old, old_count, new, new_count in _HUNK_OR_BLOBS.findall(patch):
        if old_blob:
            lines = by_blobs[decoded(old_blob), decoded(new_blob)] = ChangedLines(set(), set())
        else:
            lines.removed.update(range(int(old), int(old) + int(old_count or 1)))
            lines.added.update(range(int(new), int(new) + int(new_count or 1)))
    return by_blobs


def patch(git: Git, start: str, end: str, limit: int) -> bytes:
    """At most `limit` bytes of the change, in the form `git apply` reads."""
    return git.first_bytes(limit, "diff-tree", "-r", "-p", "-M", "--full-index", start, end)
