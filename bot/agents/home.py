"""Files in a room's home. The agent can put anything there, so no link is ever followed."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from bot.errors import LanddeskError

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
MOST_READ = 32_000_000


def put(home: Path, name: str, text: str) -> None:
    """Replaces whatever is in the way, in one step, so that a reader never sees half."""
    path, draft = Path(name), f".{uuid4().hex}"
    try:
        home.mkdir(parents=True, exist_ok=True)
        with _folder(home, path.parent, make=True) as folder:
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            with os.fdopen(os.open(draft, flags, 0o600, dir_fd=folder), "wb") as file:
                file.write(text.encode(errors="replace"))
            if _is_folder(path.name, folder):
                shutil.rmtree(path.name, dir_fd=folder)
            os.rename(draft, path.name, src_dir_fd=folder, dst_dir_fd=folder)
    except OSError as error:
        raise LanddeskError(f"Could not write {home / name}: {error.strerror}.") from None


def remove(home: Path, name: str) -> None:
    with suppress(OSError), _folder(home, Path(name).parent) as folder:
        os.unlink(Path(name).name, dir_fd=folder)


def read(home: Path, name: str, offset: int = 0) -> bytes:
    """Empty unless it is a regular file."""
    with suppress(OSError), _folder(home, Path(name).parent) as folder:
        # Without O_NONBLOCK, opening a named pipe would wait for ever.
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        file = os.open(Path(name).name, flags, dir_fd=folder)
        try:
            status = os.fstat(file)
            if stat.S_ISREG(status.st_mode) and status.st_size > offset:
                return os.pread(file, min(status.st_size - offset, MOST_READ), offset)
        finally:
            os.close(file)
    return b""


def sizes(home: Path, under: str) -> dict[str, int]:
    """The regular files below a folder, by their names from the home."""
    found = {}
    with suppress(OSError, RecursionError), _folder(home, Path(under)) as top:
        for parent, _, names, folder in os.fwalk(dir_fd=top):
            for name in names:
                with suppress(OSError):
                    status = os.lstat(name, dir_fd=folder)
                    if stat.S_ISREG(status.st_mode):
                        found[str(Path(under, parent, name))] = status.st_size
    return found


@contextmanager
def _folder(home: Path, inside: Path, make: bool = False) -> Iterator[int]:
    folder = os.open(home, _FOLDER)
    try:
        for name in inside.parts:
            if make and not _is_folder(name, folder):
                with suppress(FileNotFoundError):
                    os.unlink(name, dir_fd=folder)
                os.mkdir(name, 0o700, dir_fd=folder)
            parent, folder = folder, os.open(name, _FOLDER, dir_fd=folder)
            os.close(parent)
        yield folder
    finally:
        os.close(folder)


def _is_folder(name: str, folder: int) -> bool:
    try:
        return stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode)
    except FileNotFoundError:
        return False
