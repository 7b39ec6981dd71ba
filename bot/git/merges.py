"""What the installed git's merge-tree says about pairs of commits."""

import hashlib
import os
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bot.git.program import Git, as_lines, decoded
from bot.git.repository import Repository, git_version
from bot.git.shares import in_shares
from bot.git.stamp import own_folder
from bot.temporary import temporary_folder

Pair = tuple[str, str]

_PAIRS_WORTH_A_PROCESS = 8
_RESULT = re.compile(r"([01])\0([0-9a-f]{40,})\0((?:[^\0]+\0)*)\0")
_SIDE_SUFFIX = re.compile(r"~[0-9a-f]{40,}(?:_\d+)?$")


class Merge(NamedTuple):
    tree: str
    clean: bool
    paths: list[str]
    """May be empty in a conflict, as when a folder was split."""


def merge_all(git: Git, pairs: Sequence[Pair]) -> tuple[dict[Pair, Merge], dict[Pair, str]]:
    """The merges that git could judge, and why it could not judge the others."""
    merged: dict[Pair, Merge] = {}
    failed: dict[Pair, str] = {}

    def merge_batch(batch: Sequence[Pair]) -> None:
        while batch:
            output = git.run(
                *("-c", "core.looseCompression=0", "-c", "core.fsync=none"),
                *("merge-tree", "--stdin", "--name-only", "--no-messages", "-z"),
                stdin=as_lines(f"{one} {other}" for one, other in batch),
            )
            results = _RESULT.findall(decoded(output.out))
            for pair, (status, tree, listing) in zip(batch, results, strict=False):
                paths = {_SIDE_SUFFIX.sub("", path) for path in listing.split("\0")[:-1]}
                merged[pair] = Merge(tree, status == "1", sorted(paths))
            # One pair that git cannot merge ends the batch. After a crash, answers may be lost.
            rest = batch[len(results) :]
            if rest and output.status < 0 and len(batch) > 1:
                merge_batch(rest[:1])
            elif rest:
                failed[rest[0]] = output.complaint
            batch = rest[1:]

    in_shares(merge_batch, pairs, _PAIRS_WORTH_A_PROCESS)
    return merged, failed


def attribute(git: Git, name: str, paths: Sequence[str]) -> dict[str, str]:
    asked = "".join(path + "\0" for path in paths).encode()
    fields = git.text("check-attr", "--stdin", "-z", name, stdin=asked).split("\0")
    return dict(zip(paths, fields[2::3], strict=True))


def merge_drivers(repository: Repository, paths: Sequence[str]) -> dict[str, str]:
    """Each path's `merge` attribute as merge-tree sees it, which is without the index."""
    with temporary_folder() as empty:
        git = Git(repository.folder, {"GIT_INDEX_FILE": f"{empty}/index"})
        return attribute(git, "merge", paths)


def merge_rules(repository: Repository, settings: dict[str, str]) -> str:
    """A digest of everything besides the two commits that can change git's verdict."""
    files, replaced = repository.unless_changed("merge rules", partial(_sources, repository))
    rules = (
        git_version(),
        [setting for setting in settings.items() if setting[0].startswith(("merge.", "diff."))],
        [(str(file), file.read_bytes()) for file in files if file.is_file()],
        replaced,
    )
    return hashlib.sha256(repr(rules).encode()).hexdigest()[:12]


def _sources(repository: Repository) -> tuple[list[Path], bytes]:
    """The files that may hold rules, and the replaced objects."""
    git = repository.git
    tracked = git.run("ls-files", "-z", ":(glob)**/.gitattributes").out.split(b"\0")
    files = [repository.folder / os.fsdecode(path) for path in (b".gitattributes", *tracked)]
    files += [repository.git_dir / "info" / "attributes", repository.git_dir / "shallow"]
    users = git.run("config", "--path", "core.attributesFile").out.rstrip(b"\n")
    files.append(repository.folder / (os.fsdecode(users) or own_folder() / "attributes"))
    return files, git.raw("for-each-ref", "refs/replace/")
