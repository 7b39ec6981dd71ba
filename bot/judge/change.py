"""Loads a change from git in the form the rules read."""

import codecs
from dataclasses import dataclass

from bot.git import blobs, diffs
from bot.git.program import Git
from bot.work.generated import generated_among

MOST_FILES = 5000
MOST_FILE_BYTES = 10_000_000
MOST_CHANGE_BYTES = 100_000_000
SAMPLE_BYTES = 2_000_000
"""Of what is past a limit, only this much is read, since it stays unread either way."""
_UTF16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
"""As Windows PowerShell writes files. Git takes them for binary."""


@dataclass(frozen=True)
class FileChange:
    """One text file. Lines are counted from 1 and end at "\\n", as git counts them.

    A deleted file has no text `after`. It shows where the code in other files came from.
    """

    path: str
    before: str
    after: str
    removed: frozenset[int]
    added: frozenset[int]
    generated: bool = False


@dataclass(frozen=True)
class Unread:
    """A file nobody read, or with an empty path, the whole change."""

    path: str
    reason: str


@dataclass(frozen=True)
class Hit:
    """A place that a rule flags."""

    question: str
    path: str
    line: int
    excerpt: str
    """A few lines for people to read, with secrets masked."""
    code: str
    """What was flagged, without its layout. It may hold a secret, so only its hash is stored."""
    scope: str
    """The enclosing functions and classes, which tell identical code apart."""


def load_change(git: Git, start: str, end: str) -> tuple[list[FileChange], list[Unread]]:
    """Binary files are passed over, and so are deleted ones that there is no room for."""
    (everything,) = diffs.changed_files(git, [(start, end)])
    entries = [entry for entry in everything if entry.new_blob not in ("", entry.old_blob)]
    if len(entries) > MOST_FILES:
        return [], [Unread("", f"it changes {len(entries):,} files; the limit is {MOST_FILES:,}")]
    deleted = [entry for entry in everything if entry.old_blob and not entry.new_blob]
    readable, unread = _within_limits(git, entries + deleted[: MOST_FILES - len(entries)])
    content = blobs.contents(git, _blobs_of(readable)) | {"": b""}
    wide = {blob for blob, raw in content.items() if raw.startswith(_UTF16)}
    content |= {b: content[b].decode("utf-16", errors="replace").encode() for b in wide}
    texts = [e for e in readable if not blobs.is_binary(content[e.new_blob or e.old_blob])]
    left_out = {entry.path for entry in set(entries) - set(texts)}
    edited = any(entry.old_blob and entry.new_blob for entry in texts)
    edits = diffs.changed_lines(git, start, end, left_out) if edited else {}
    generated = generated_among(git, (entry.path for entry in texts))

    files = []
    for entry in texts:
        before, after = (
            content[blob].decode("utf-8-sig", errors="replace")
            for blob in (entry.old_blob, entry.new_blob)
        )
        lines = edits.get((entry.old_blob, entry.new_blob))
        if not wide.isdisjoint((entry.old_blob, entry.new_blob)):  # Git cannot count its lines.
            lines = diffs.ChangedLines(_only_in(before, after), _only_in(after, before))
        added = frozenset(lines.added if lines else _every_line(after))
        removed = frozenset(lines.removed if lines else _every_line(before))
        files.append(FileChange(entry.path, before, after, removed, added, entry.path in generated))
    return files, unread


def _only_in(text: str, other: str) -> set[int]:
    theirs = set(other.split("\n"))
    return {number for number, line in enumerate(text.split("\n"), 1) if line not in theirs}


def _every_line(text: str) -> range:
    return range(1, text.count("\n") + 2) if text else range(0)


def _blobs_of(entries: list[diffs.Entry]) -> set[str]:
    return {blob for entry in entries for blob in (entry.old_blob, entry.new_blob) if blob}


def _within_limits(git: Git, entries: list[diffs.Entry]) -> tuple[list[diffs.Entry], list[Unread]]:
    size = blobs.sizes(git, _blobs_of(entries)) | {"": 0}
    weight = {entry: max(size[entry.old_blob], size[entry.new_blob]) for entry in entries}
    text = sum(n for entry, n in weight.items() if entry.added_lines and n <= MOST_FILE_BYTES)
    room = MOST_CHANGE_BYTES if text <= MOST_CHANGE_BYTES else SAMPLE_BYTES
    readable, unread = [], []
    for entry in sorted(entries, key=lambda entry: (not entry.new_blob, size[entry.new_blob])):
        if (largest := weight[entry]) <= min(MOST_FILE_BYTES, room):
            room -= largest
            readable.append(entry)
        elif entry.added_lines or (
            entry.new_blob and not blobs.is_binary(blobs.opening(git, entry.new_blob))
        ):
            reason = (
                f"it is over {MOST_FILE_BYTES // 10**6} MB"
                if largest > MOST_FILE_BYTES
                else f"the change is over {MOST_CHANGE_BYTES // 10**6} MB"
            )
            unread.append(Unread(entry.path, reason))
    return readable, unread
