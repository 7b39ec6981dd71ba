"""Tells a disk that takes no more from a fault in Landdesk."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_UNWRITABLE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)


def is_full(error: BaseException) -> bool:
    """Such an error is no answer to anything: the same step is tried again later."""
    if isinstance(error, ExceptionGroup):
        return any(map(is_full, error.exceptions))
    if isinstance(error, sqlite3.OperationalError):
        return getattr(error, "sqlite_errorcode", 0) & 0xFF in _UNWRITABLE
    return isinstance(error, OSError) and error.errno in _NO_ROOM


@contextmanager
def unless_full() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not is_full(error):
            raise
