"""Which files of a change are read, in what order, and how they are listed for the model."""

import re
from collections import Counter
from collections.abc import Sequence

from bot.git import blobs
from bot.git.diffs import Entry
from bot.git.program import Git
from bot.judge.change import Unread
from bot.judge.model.diff import has_lines, shown_path
from bot.temporary import temporary_folder
from bot.wording import clipped, counted
from bot.work.generated import generated_among

MOST_LISTING_CHARACTERS = 20_000

_PROSE_OR_DATA = re.compile(r"\.(md|rst|txt|adoc|csv|tsv|jsonl|svg|snap|po|css|log)$")
_TEST = re.compile(r"(^|[/_.-])(tests?|specs?)([/_.-]|$)")
_SENSITIVE = re.compile(
    r"auth|login|session|permission|polic|admin|secur|secret|token|crypt|passw|pay|billing"
    r"|sql|quer|upload|exec|shell|route|handler|view|controller|api|workflows/|\.env|\.sh$"
)


def choose(git: Git, start: str, entries: Sequence[Entry]) -> tuple[list[Entry], list[Unread]]:
    """The files to read, riskiest first, and those that are skipped."""
    generated = _generated_at(git, start, {p for e in entries for p in (e.path, e.old_path)})
    chosen, skipped = [], []
    for entry in entries:
        # Moving a file into a vendored folder does not hide what was done to it on the way.
        if {entry.path, entry.old_path} <= generated:
            skipped.append(Unread(entry.path, "it is generated, vendored or a lock file"))
        elif not (entry.old_blob or entry.new_blob):
            skipped.append(Unread(entry.path, "it is a link or a submodule"))
        elif has_lines(entry) and _is_binary(git, entry):
            skipped.append(Unread(entry.path, "it is binary"))
        elif has_lines(entry):
            chosen.append(entry)
    return sorted(chosen, key=_reading_order), skipped


def listing(entries: Sequence[Entry]) -> str:
    """Every file, or every folder at the greatest depth that fits."""
    text = "\n".join(f"{shown_path(e.path)} ({status(e)})" for e in entries)
    for depth in (4, 3, 2, 1):
        if len(text) <= MOST_LISTING_CHARACTERS:
            break
        folders = Counter("/".join(e.path.split("/")[:-1][:depth]) or "." for e in entries)
        text = "\n".join(f"{shown_path(f)}/ ({counted(n, 'file')})" for f, n in folders.items())
    return clipped(text, MOST_LISTING_CHARACTERS)


def status(entry: Entry) -> str:
    lines = f"+{entry.added_lines} -{entry.removed_lines}"
    if entry.path != entry.old_path:
        return f"renamed from {shown_path(entry.old_path)}, {lines}"
    return f"{'deleted' if entry.deleted else 'edited' if entry.old_blob else 'new'}, {lines}"


def _generated_at(git: Git, start: str, paths: set[str]) -> set[str]:
    """By the attributes from before the change, which may itself be what is checked out."""
    with temporary_folder() as empty:
        before = Git(git.folder, {"GIT_INDEX_FILE": f"{empty}/.index", "GIT_WORK_TREE": empty})
        before.raw("-c", "core.splitIndex=false", "read-tree", start)
        return generated_among(before, paths)


def _is_binary(git: Git, entry: Entry) -> bool:
    """Git counts no lines in a binary file, nor in one that an attribute calls so."""
    if entry.added_lines or entry.removed_lines:
        return False
    return blobs.is_binary(blobs.opening(git, entry.new_blob or entry.old_blob))


def _reading_order(entry: Entry) -> tuple[bool, bool, bool, str]:
    path = entry.path.lower()
    only_adds_tests = bool(_TEST.search(path)) and not entry.removed_lines
    return bool(_PROSE_OR_DATA.search(path)), only_adds_tests, not _SENSITIVE.search(path), path
