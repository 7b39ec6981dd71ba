"""Packs that hold one commit's history and nothing else.

Packing a large repository is slow, so recent results are kept. A new commit takes hard links to
the packs of a kept ancestor, and adds one small pack. The kept ones may be deleted at any time.
"""

import hashlib
import json
import os
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from bot.git.program import Git, as_lines
from bot.git.repository import Repository
from bot.runner.paths import delete

KEPT_COMMITS = 16
KEPT_SECONDS = 7 * 86400
MOST_PACKS = 30
"""Past this many, git gets slow and the history is packed afresh."""


def shallow_commits(repository: Repository) -> list[str]:
    file = repository.git_dir / "shallow"
    return file.read_text().split() if file.exists() else []


def link_history(repository: Repository, commit: str, state: Path, objects: Path) -> None:
    key = hashlib.sha256(repr((repository.git_dir, shallow_commits(repository))).encode())
    shelf = state / "packs" / key.hexdigest()[:16]
    shelf.mkdir(parents=True, exist_ok=True)
    with FileLock(shelf.with_suffix(".lock")):
        delete(shelf / "draft")
        newest_first = sorted(shelf.iterdir(), key=lambda kept: -kept.stat().st_mtime_ns)
        if not (shelf / commit).exists():
            _pack(repository, commit, newest_first, shelf / "draft")
            (shelf / "draft").rename(shelf / commit)
        (shelf / commit).touch()
        _link(shelf / commit, objects)
        for old in newest_first[KEPT_COMMITS:]:
            if old.name != commit:
                _discard(old)


def forget_old(state: Path) -> None:
    for shelf in filter(Path.is_dir, state.glob("packs/*")):
        with FileLock(shelf.with_suffix(".lock")):
            delete(shelf / "draft")
            for kept in list(shelf.iterdir()):
                if time.time() - kept.stat().st_mtime > KEPT_SECONDS:
                    _discard(kept)


def _discard(kept: Path) -> None:
    # Renamed first, so that a crash leaves no half of a history under its name.
    delete(kept.rename(kept.with_name("draft")))


def _pack(repository: Repository, commit: str, kept: list[Path], objects: Path) -> None:
    (objects / "pack").mkdir(parents=True)
    theirs = json.dumps(str(repository.git_dir / "objects"), ensure_ascii=False)
    git = Git(
        repository.folder,
        {
            "GIT_OBJECT_DIRECTORY": str(objects),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": theirs,
            "GIT_NO_REPLACE_OBJECTS": "1",
        },
    )
    wanted = [commit]
    for other in kept:
        short = len(list(other.glob("pack/*.pack"))) < MOST_PACKS
        if short and git.run("merge-base", "--is-ancestor", other.name, commit).status == 0:
            other.touch()
            _link(other, objects)
            wanted.append(f"^{other.name}")
            break
    # With no search for new deltas, what the user's packs hold is copied as it is.
    pack = ("pack-objects", "-q", "--revs", "--window=0", "--delta-base-offset")
    name = str(objects / "pack/pack")
    if git.run("config", "--get-regexp", r"^remote\..*\.promisor$", "true").status:
        git.raw(*pack, name, stdin=as_lines(wanted))
    else:
        # A partial clone would fetch every old file, one by one. Only the commit's own are needed.
        git.raw(*pack, "--missing=allow-promisor", name, stdin=as_lines(wanted))
        git.raw(*pack, name, stdin=as_lines([commit + "^{tree}"]))


def _link(source: Path, objects: Path) -> None:
    """Indexes come last, since git takes one as a promise that its pack is there."""
    for file in (*source.glob("pack/*.pack"), *source.glob("pack/*.idx")):
        with suppress(FileExistsError):
            os.link(file, objects / "pack" / file.name)
