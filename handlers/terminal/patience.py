"""Tells a person who is left waiting that something is happening."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_AFTER_SECONDS = 2


@contextmanager
def explaining_a_long_wait() -> Iterator[None]:
    note = "Still working. A first look at new commits is slow, and so is a model."
    timer = threading.Timer(_AFTER_SECONDS, print, [note], {"file": sys.stderr})
    if sys.stderr.isatty():
        timer.start()
    try:
        yield
    finally:
        timer.cancel()
