"""What the installed git's merge-tree says about pairs of commits."""

import hashlib
import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from bot.git.program import Git, as_lines, decoded
from bot.git.repository import Repository, git_version

Pair = tuple[str, str]

_PAIRS_WORTH_A_PROCESS = 40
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

    processes = min(os.cpu_count() or 1, 8, len(pairs) // _PAIRS_WORTH_A_PROCESS + 1)
    with ThreadPoolExecutor(processes) as pool:
        list(pool.map(merge_batch, (pairs[first::processes] for first in range(processes))))
    return merged, failed


def merge_rules(repository: Repository, settings: dict[str, str]) -> str:
    """A digest of everything besides the two commits that can change git's verdict."""
    tracked = repository.git.run("ls-files", "-z", ":(glob)**/.gitattributes").out.split(b"\0")
    files = [repository.folder / os.fsdecode(path) for path in (b".gitattributes", *tracked)]
    files += [repository.git_dir / "info" / "attributes", repository.git_dir / "shallow"]
    rules = (
        git_version(),
        [setting for setting in settings.items() if setting[0].startswith(("merge.", "diff."))],
        [(str(file), file.read_bytes()) for file in files if file.is_file()],
        repository.git.raw("for-each-ref", "refs/replace/"),
    )
    return hashlib.sha256(repr(rules).encode()).hexdigest()[:12]
