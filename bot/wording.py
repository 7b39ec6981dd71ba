"""Counts, lists and durations as messages spell them."""

from collections.abc import Sequence
from datetime import datetime


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 3) -> str:
    """Such as "a, b and c", or "a, b, c and 4 more"."""
    if len(names) > most + 1:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    if len(names) > 1:
        return f"{', '.join(names[:-1])} and {names[-1]}"
    return "".join(names)


def duration(seconds: float) -> str:
    for unit, length, shown_from in (("d", 86400, 2), ("h", 3600, 1), ("min", 60, 1)):
        if seconds >= length * shown_from:
            return f"{int(seconds // length)} {unit}"
    return "<1 min"


def moment(when: datetime) -> str:
    return f"{when:%a} {when.day} {when:%b %H:%M}"


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
