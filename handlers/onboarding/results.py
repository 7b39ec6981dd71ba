"""What came of trying one part, and how that is printed."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from bot.errors import LanddeskError
from bot.secrets import mask
from bot.web import WebError
from handlers.terminal.text import harmless, wants_colour

Status = Literal["ok", "failed", "unknown", "off"]

_COLOURS = {"ok": "32", "failed": "1;31", "unknown": "33", "off": "2"}


class Unanswered(LanddeskError):
    """It could not be found out, which is no failure of the thing itself."""


@dataclass(frozen=True)
class Result:
    part: str
    status: Status
    detail: str
    fix: str = ""


def tried(part: str, attempt: Callable[[], str], fix: str) -> Result:
    try:
        return Result(part, "ok", attempt())
    except (LanddeskError, OSError) as error:
        return from_error(part, error, fix)


def from_error(part: str, error: Exception, fix: str) -> Result:
    """Our errors give the cause and then the remedy. `fix` is for one that has no remedy."""
    cause, _, remedy = " ".join(str(error).split()).partition(". ")
    cause = cause.rstrip(".") + "."
    if isinstance(error, Unanswered) or (
        isinstance(error, WebError) and error.cause == "unreachable"
    ):
        return Result(part, "unknown", cause, remedy or "Check the network, and try again.")
    return Result(part, "failed", cause, remedy or fix)


def show(result: Result, width: int = 0) -> None:
    status = f"{result.status:7}"
    if wants_colour(sys.stdout):
        status = f"\x1b[{_COLOURS[result.status]}m{status}\x1b[0m"
    print(status, harmless(f" {result.part:{width}}  {mask(result.detail)}"), flush=True)
    if result.fix:
        print(harmless(f"{'':7}  → {mask(result.fix)}"), flush=True)
