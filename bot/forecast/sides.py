"""What one side of a merge changed since the merge base, and where its deleted files went."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from bot.git import blobs, diffs
from bot.git.diffs import Entry
from bot.git.program import Git

GONE = ""
"""The fate of a deleted file that was not renamed."""

_GARBLED = "\ufffd"
"""Marks a name that is not UTF-8. Two such names can decode alike."""
_MOST_COMPARISONS = 10_000


class Side(NamedTuple):
    files: dict[str, Entry]
    paths: frozenset[str]
    deleted: frozenset[str]
    folders: frozenset[str]
    """Those above any changed file."""
    emptied: frozenset[str]
    """Folders that went away, which git may take as renamed."""
    grown: frozenset[str]
    """Folders above a new file."""


def read_sides(git: Git, spans: Sequence[diffs.Range]) -> dict[diffs.Range, Side]:
    return dict(zip(spans, map(_side, diffs.changed_paths(git, spans)), strict=True))


def _side(entries: list[Entry]) -> Side:
    files = {entry.path: entry for entry in entries if not entry.folder}
    folders = [entry for entry in entries if entry.folder]
    for path in [path for path in files if _GARBLED in path]:  # Not to pass as a plain file.
        files[path] = files[path]._replace(old_blob="", new_blob="")
    grown: set[str] = set()
    for above in [entry.path for entry in entries if entry.added]:
        while (above := above.rpartition("/")[0]) and above not in grown:
            grown.add(above)
    return Side(
        files,
        frozenset(files),
        frozenset([path for path, entry in files.items() if entry.deleted]),
        frozenset([folder.path for folder in folders]),
        frozenset([folder.path for folder in folders if folder.deleted]),
        frozenset(grown),
    )


def read_fates(git: Git, sides: dict[diffs.Range, Side]) -> dict[diffs.Range, dict[str, str]]:
    """Each deleted file's new path, or GONE. A file whose fate is in doubt is left out.

    A merge looks for renames only of files that the other side needs, and breaks ties in an order
    of its own. So a fate is certain only where there is no choice to make.
    """
    fates, unmatched = {}, {}
    for span, side in sides.items():
        fates[span], deleted, added = _exact_renames(side)
        if _GARBLED in "".join(side.paths):
            fates[span] = {}
        elif not added:
            fates[span] |= dict.fromkeys(deleted, GONE)
        elif deleted and len(side.files) * len(added) <= _MOST_COMPARISONS:
            unmatched[span] = deleted, added
    for span, entries in zip(unmatched, diffs.with_copies(git, list(unmatched)), strict=True):
        deleted, added = unmatched[span]
        alike = [entry for entry in entries if entry.path in added and not entry.added]
        if not alike:
            fates[span] |= dict.fromkeys(deleted, GONE)
        elif len(alike) == 1 and deleted == {alike[0].old_path}:
            fates[span][alike[0].old_path] = alike[0].path
    return fates


def _exact_renames(side: Side) -> tuple[dict[str, str], set[str], set[str]]:
    """Also the deleted and the added paths that are left over."""
    deleted = {path: entry.old_blob for path, entry in side.files.items() if entry.deleted}
    added = {path: entry.new_blob for path, entry in side.files.items() if entry.added}
    sources, targets = Counter(deleted.values()), Counter(added.values())
    holder = {blob: path for path, blob in added.items()}
    renames = {
        path: holder[blob]
        for path, blob in deleted.items()
        if blob and blob not in blobs.EMPTY and sources[blob] == targets[blob] == 1
    }
    return renames, deleted.keys() - renames, added.keys() - renames.values()
