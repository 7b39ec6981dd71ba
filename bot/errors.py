"""Errors whose text is written for the person who will read it."""

from collections.abc import Iterable
from difflib import get_close_matches


class LanddeskError(Exception):
    """Something could not be done. The message names the cause."""


class BadInput(LanddeskError):
    """A command, an argument or the configuration is wrong."""


def suggestion(typed: str, known: Iterable[str]) -> str:
    """A sentence naming the nearest known word, with a leading space; empty when none is near."""
    spelled = {word.casefold(): word for word in known}
    typed = typed.casefold()[:100]
    containing = [word for word in spelled if typed in word and len(typed) > 2]
    near = containing if len(containing) == 1 else get_close_matches(typed, spelled, n=1)
    return f" Did you mean {spelled[near[0]]}?" if near else ""
