"""The start of a period, as people type it."""

import re
from datetime import datetime, tzinfo

from bot.errors import BadInput
from bot.wording import clipped

_LENGTH = re.compile(r"(\d{1,5}) ?(h|hours?|d|days?|w|weeks?)?")
_SECONDS = {"h": 3600, "d": 86400, "w": 7 * 86400}


def start_of(typed: str, now: float, zone: tzinfo) -> float:
    """0 for all time. A bare number is days."""
    if typed.casefold() == "all":
        return 0
    if found := _LENGTH.fullmatch(typed.casefold()):
        start = now - int(found[1]) * _SECONDS[(found[2] or "d")[0]]
    else:
        try:
            day = datetime.fromisoformat(typed)
            start = day.replace(tzinfo=day.tzinfo or zone).timestamp()
        except (ValueError, OverflowError):
            forms = "such as 12h, 30d or 8w, a date such as 2026-01-31, or all"
            raise BadInput(f"--since takes a length {forms}; not {clipped(typed, 40)}.") from None
    if start >= now:
        raise BadInput(f"--since {typed} leaves no time to look at.")
    return max(start, 0)
