"""The worker lock: only one bot acts on a state folder."""

from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from bot import temporary
from bot.errors import LanddeskError


def hold(folder: Path) -> BaseFileLock:
    """The system releases it when the process ends, however it ends."""
    lock = FileLock(folder / "worker.lock")
    try:
        # A shell that checks for a running bot holds it for an instant.
        lock.acquire(timeout=1)
    except Timeout:
        raise LanddeskError(
            f"Landdesk is already running on {folder}. Stop that one, or set LANDDESK_HOME."
        ) from None
    temporary.name_after(folder)
    return lock


def try_hold(folder: Path) -> BaseFileLock | None:
    lock = FileLock(folder / "worker.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        return None
    return lock


def is_held(folder: Path) -> bool:
    if lock := try_hold(folder):
        lock.release()
    return lock is None
