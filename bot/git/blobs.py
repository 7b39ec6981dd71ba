"""File contents, by blob id."""

import hashlib
from collections.abc import Collection

from bot.git.program import Git, GitError, as_lines

SNIFF_BYTES = 8000
"""Git calls a file binary when this much of it holds a NUL."""

EMPTY = frozenset(hashlib.new(name, b"blob 0\0").hexdigest() for name in ("sha1", "sha256"))


def sizes(git: Git, blobs: Collection[str]) -> dict[str, int]:
    found = {}
    listing = git.text(
        "cat-file", "--batch-check=%(objectname) %(objectsize)", stdin=as_lines(blobs)
    )
    for line in listing.splitlines():
        blob, size = line.split()
        if not size.isdigit():
            raise GitError(f"object {blob[:12]} is missing from the repository")
        found[blob] = int(size)
    return found


def contents(git: Git, blobs: Collection[str]) -> dict[str, bytes]:
    output = git.raw("cat-file", "--batch=%(objectsize)", stdin=as_lines(blobs))
    found, position = {}, 0
    for blob in blobs:
        start = output.index(b"\n", position) + 1
        end = start + int(output[position:start])
        found[blob], position = output[start:end], end + 1
    return found


def opening(git: Git, blob: str) -> bytes:
    return git.first_bytes(SNIFF_BYTES, "cat-file", "blob", blob)


def is_binary(content: bytes) -> bool:
    return b"\0" in content[:SNIFF_BYTES]
