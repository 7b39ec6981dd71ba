"""What the orchestrator says, and the commands that it suggests."""

import re
from collections.abc import Sequence

from bot.secrets import mask
from bot.wording import clipped, duration
from handlers.cards.card import Button, Line, code, dim, excerpt, item, line

_MOST_CHARACTERS = 3000
_LINK = re.compile(r"(?:\b[a-z]{1,20}://|\bwww\.|\bmailto:)[^\s)>]*", re.IGNORECASE)


def model_lines(text: str) -> list[Line]:
    """Without addresses, since one that was planted could carry off what the model read."""
    text = _LINK.sub("[link removed]", clipped(mask(text), _MOST_CHARACTERS))
    return [line(part.rstrip()) for part in text.splitlines() if part.strip()]


def suggestion_lines(
    id: str, commands: Sequence[str], needs_admin: bool, seconds: float
) -> list[Line]:
    """The button comes last, so a card that is cut short loses it before any of its commands."""
    typed = f"confirm {id}"
    ask = line(
        f"{id} has not run. {'An admin can say' if needs_admin else 'Say'} ",
        code(typed),
        f" within {duration(seconds)}.",
    )
    ordered = any(re.search(r"--after \S*#", text) for text in commands)
    note = [line(dim("#1 is the task that the first line starts, and so on."))] * ordered
    return [*map(excerpt, commands), *note, Line(ask.spans, buttons=(Button("Confirm", typed),))]


def nearest_lines(usages: Sequence[tuple[str, str]]) -> list[Line]:
    return [line("Nearest commands:"), *(item(code(usage), f"  {does}") for usage, does in usages)]
