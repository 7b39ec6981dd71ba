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
    near = get_close_matches(typed.casefold()[:100], spelled, n=1)
    return f" Did you mean {spelled[near[0]]}?" if near else ""
