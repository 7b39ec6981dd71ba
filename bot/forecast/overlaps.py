"""What a merge comes down to: paths that surely conflict, and files whose text must be merged."""

from collections.abc import Mapping
from typing import NamedTuple

from bot.forecast.sides import GONE, Side
from bot.git import blobs
from bot.git.diffs import Entry


class TextMerge(NamedTuple):
    path: str
    base: str
    """Empty when both sides added the file."""
    ours: str
    theirs: str


Plan = tuple[list[str], list[TextMerge]]


def rearranged(one: Side, other: Side) -> bool:
    """Whether a file meets a folder, or is added to a folder that the other side may have moved."""
    return not (
        one.paths.isdisjoint(other.folders)
        and other.paths.isdisjoint(one.folders)
        and one.emptied.isdisjoint(other.grown)
        and other.emptied.isdisjoint(one.grown)
    )


def plan(
    one: Side, other: Side, our_fates: Mapping[str, str], their_fates: Mapping[str, str]
) -> Plan | None:
    """For sides that are not rearranged. None when only git can tell."""
    conflicts, merges = [], []
    for path in one.paths & other.paths:
        ours, theirs = one.files[path], other.files[path]
        if not (_is_plain(ours) and _is_plain(theirs)):
            return None
        if ours.deleted and theirs.deleted:
            if not our_fates.get(path) == their_fates.get(path) == GONE:
                return None
            continue
        our_blob, their_blob = ours.new_blob, theirs.new_blob
        if ours.deleted or theirs.deleted:
            mover, editor = (one, other) if ours.deleted else (other, one)
            fate = (our_fates if ours.deleted else their_fates).get(path)
            if fate is None or fate in editor.paths:
                return None
            if fate == GONE:
                conflicts.append(path)
                continue
            if not _is_plain(moved := mover.files[fate]):
                return None
            path, our_blob, their_blob = fate, moved.new_blob, our_blob or their_blob
        elif ours.added and (our_blob == their_blob or blobs.EMPTY & {our_blob, their_blob}):
            return None
        if our_blob != their_blob and our_blob != ours.old_blob != their_blob:
            merges.append(TextMerge(path, ours.old_blob, our_blob, their_blob))
    return conflicts, merges


def _is_plain(entry: Entry) -> bool:
    """Neither a link nor a submodule, before or after."""
    return bool((entry.added or entry.old_blob) and (entry.deleted or entry.new_blob))
