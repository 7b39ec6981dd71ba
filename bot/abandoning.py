"""Blocking work that must not hold up a deadline or a shutdown."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from bot.git.program import stopping

T = TypeVar("T")


class Abandoned(Exception):
    """The work may still be running, but nobody will look at what it returns."""


def within(seconds: float, work: Callable[[], T]) -> T:
    outcome: Future[T] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and not stopping():
        if wait([outcome], min(0.2, seconds)).done:
            return outcome.result()
    raise Abandoned
