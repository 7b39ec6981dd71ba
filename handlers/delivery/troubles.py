"""What keeps failing. Each cause is logged once, and stands in `status` until it is over."""

import logging
from collections.abc import Callable

from bot.errors import LanddeskError
from bot.journal import disk

log = logging.getLogger(__name__)

LONGEST_WAIT_SECONDS = 300


def wait_after(failures: int) -> float:
    return float(min(2 ** (failures - 1), LONGEST_WAIT_SECONDS))


def cause_of(error: Exception) -> str:
    text = str(error).rstrip(".") or repr(error)
    return f"cannot write to the disk ({text}). Free some space" if disk.is_full(error) else text


class Troubles:
    def __init__(self, changed: Callable[[], None] = lambda: None) -> None:
        self._changed = changed
        self._causes: dict[str, str] = {}

    def note(self, failure: str, error: Exception) -> None:
        """`failure` says what could not be done, and is the same each time."""
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        cause = cause_of(error)
        if cause not in self._causes.values():
            foreseen = isinstance(error, LanddeskError | OSError) or disk.is_full(error)
            log.warning(
                "%s: %s. Will keep trying.", failure, cause, exc_info=not foreseen and error
            )
        if self._causes.get(failure) != cause:
            self._causes[failure] = cause
            self._changed()

    def clear(self, failure: str) -> bool:
        """Whether it had been failing."""
        if self._causes.pop(failure, None) is None:
            return False
        self._changed()
        return True

    def sentences(self) -> list[str]:
        by_cause = {cause: failure for failure, cause in self._causes.items()}
        return [f"{failure}: {cause}." for cause, failure in by_cause.items()]
