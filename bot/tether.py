"""Ends a git that waits on a silent remote when we are killed. Others end by themselves."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

_MAY_HANG = frozenset(("fetch", "push", "ls-remote"))
_GUARD = 'read -r _ || kill -s TERM -- "-$0"'
"""The kernel closes its input however we die."""


@contextmanager
def tethered(group: int, args: Sequence[str]) -> Iterator[None]:
    if _MAY_HANG.isdisjoint(args):
        yield
        return
    with subprocess.Popen(
        ["/bin/sh", "-c", _GUARD, str(group)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as guard:
        try:
            yield
        finally:
            guard.kill()
