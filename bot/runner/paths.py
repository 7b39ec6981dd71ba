"""Paths that an agent may have had its hands on."""

import errno
import os
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path
from tempfile import mkstemp

MOST_LINKS = 40


def within(path: Path, folders: Iterable[Path]) -> bool:
    text = f"{path}/"
    return any(text.startswith(f"{folder}/") or folder == folder.parent for folder in folders)


def trail(path: Path) -> tuple[list[Path], Path]:
    """Every symlink on the way to a path, and where it really is."""
    links: list[Path] = []
    here, ahead = Path("/"), list(path.absolute().parts)
    while ahead:
        name = ahead.pop(0)
        step = here.parent if name == ".." else here / name
        if not os.path.islink(step):  # noqa: PTH114 (Path.is_symlink raises in a closed folder)
            here = step
        elif len(links) < MOST_LINKS:
            links.append(step)
            ahead[:0] = step.readlink().parts
        else:
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), str(path))
    return links, here


def exists(path: Path) -> bool:
    """False, not an error, in a folder that this user may not look into."""
    return os.access(path, os.F_OK)


def write_whole(file: Path, text: str, mode: int = 0o644) -> None:
    """A crash leaves the old content or the new."""
    descriptor, draft = mkstemp(dir=file.parent)
    with os.fdopen(descriptor, "wb") as opened:
        opened.write(os.fsencode(text))
        os.fchmod(descriptor, mode)
    Path(draft).replace(file)


def delete(folder: Path) -> None:
    """Follows no symlink, and copes with read-only folders such as Go's module cache."""
    if folder.is_symlink():
        folder.unlink()
    elif folder.exists():
        try:
            shutil.rmtree(folder)
        except FileNotFoundError:  # A keeper that was cut off deletes its scratch folder too.
            delete(folder)
        except PermissionError:
            _open_up(folder)
            shutil.rmtree(folder)


def _open_up(folder: Path) -> None:
    folder.chmod(stat.S_IRWXU)
    for child in folder.iterdir():
        if stat.S_ISDIR(child.lstat().st_mode):
            _open_up(child)
