"""Every version that a commit or a working tree locks, and every lockfile that was not read."""

import hashlib
import os
import posixpath
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from bot.git import blobs
from bot.git.program import Git, decoded
from bot.git.repository import Repository
from bot.journal.cache import Cache
from bot.packages.formats import READERS, REQUIREMENTS, Reading, kind_of, parse
from bot.packages.package import Inventory, Package, Unreadable

LARGEST_FILE = 32 * 2**20
_CACHED_AS = "lockfile 2"
"""Count up whenever a reader's answers change."""

_TOO_LARGE = Reading([], [], f"it is larger than the limit of {LARGEST_FILE >> 20} MiB")
_LINK = Reading([], [], "it is a symbolic link, which is not followed")
_OTHER_KIND = Reading([], [], "this kind of lockfile is not supported")

Key = tuple[str, str]
"""A kind of lockfile and a blob id."""


def read(git: Git, commit: str, cache: Cache) -> Inventory:
    listing = git.text("ls-tree", "-r", "-z", "--full-tree", "--end-of-options", commit)
    entries = (entry.partition("\t") for entry in listing.split("\0"))
    files = {path: facts for facts, _, path in entries if " blob " in facts}

    def read_files(kinds: Mapping[str, str]) -> dict[str, Reading]:
        links = {path: _LINK for path in kinds if files[path].startswith("120000")}
        keys = {path: (kinds[path], files[path].split()[2]) for path in kinds if path not in links}
        found = cache.through(_CACHED_AS, keys.values(), lambda new: _read_blobs(git, new))
        return links | {path: Reading(*found[key]) for path, key in keys.items()}

    return _inventory(files, read_files)


def _read_blobs(git: Git, keys: list[Key]) -> dict[Key, Reading]:
    sizes = blobs.sizes(git, {blob for _, blob in keys})
    found = {key: _TOO_LARGE for key in keys if sizes[key[1]] > LARGEST_FILE}
    batches: dict[int, list[Key]] = {}
    total = 0
    for key in keys:
        if key not in found:
            total += sizes[key[1]]
            batches.setdefault(total // LARGEST_FILE, []).append(key)
    for batch in batches.values():
        contents = blobs.contents(git, {blob for _, blob in batch})
        found |= {(kind, blob): parse(kind, contents[blob]) for kind, blob in batch}
    return found


def read_folder(repository: Repository, cache: Cache) -> Inventory:
    """Tracked files as they are on disk, and untracked ones that are not ignored."""
    if repository.folder == repository.git_dir:
        head = repository.commit("HEAD")
        return read(repository.git, head, cache) if head else Inventory((), (), ())
    listing = repository.git.raw("ls-files", "-z", "-t", "-c", "-o", "--exclude-standard")
    files = {decoded(entry[2:]): entry for entry in listing.split(b"\0") if entry}

    def read_files(kinds: Mapping[str, str]) -> dict[str, Reading]:
        found = {}
        for path, kind in kinds.items():
            file = repository.folder / os.fsdecode(files[path][2:])
            try:
                found[path] = _read_file(file, kind, cache)
            except (FileNotFoundError, NotADirectoryError):
                if files[path].startswith(b"S"):
                    found[path] = Reading([], [], "it is outside the sparse checkout")
            except OSError as error:
                found[path] = Reading([], [], f"it cannot be opened: {error.strerror}")
        return found

    return _inventory(files, read_files)


def _read_file(file: Path, kind: str, cache: Cache) -> Reading:
    if os.path.realpath(file) != str(file):
        return _LINK
    if file.stat().st_size > LARGEST_FILE:
        return _TOO_LARGE
    if not file.is_file():
        return Reading([], [], "it is not a regular file")
    content = file.read_bytes()
    key = kind, hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
    return Reading(*cache.through(_CACHED_AS, [key], lambda _: {key: parse(kind, content)})[key])


def _inventory(
    paths: Collection[str], read_files: Callable[[Mapping[str, str]], Mapping[str, Reading]]
) -> Inventory:
    kinds = {path: kind for path in paths if (kind := kind_of(path))}
    waiting = {path: kind for path, kind in kinds.items() if kind in READERS}
    readings = {path: _OTHER_KIND for path in kinds if path not in waiting}
    while waiting:
        readings |= (found := read_files(waiting))
        included = (
            posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            for path, reading in found.items()
            for name in reading.includes
        )
        waiting = {path: REQUIREMENTS for path in included if path in paths and path not in kinds}
        kinds |= waiting
    ordered = sorted(readings.items())
    return Inventory(
        tuple(
            Package(path, READERS[kinds[path]][0], *locked)
            for path, reading in ordered
            for locked in reading.locked
        ),
        tuple(path for path, reading in ordered if not reading.problem),
        tuple(Unreadable(path, reading.problem) for path, reading in ordered if reading.problem),
    )
