"""The one message type. Every string in it is plain text, never markup."""

import json
from base64 import b64decode
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from bot.secrets import mask
from bot.wording import counted

REAL, NOT_REAL = "✅", "❌"
_LONGEST_REMEMBERED = 400
_LARGE_BYTES = 10_000
_lately_stored: "deque[tuple[Card, str]]" = deque(maxlen=2)
"""On its way out, a large card is stored and read back several times."""


@dataclass(frozen=True)
class Span:
    text: str
    style: Literal["plain", "strong", "code", "dim"] = "plain"
    url: str = ""
    mention: str = ""
    """A user, group or role id on the surface the card goes to. Nothing else may ping."""
    width: int = 0
    """Pads the text into a column, where letters have a fixed width."""


@dataclass(frozen=True)
class Button:
    label: str
    command: str
    """What pressing it types."""


@dataclass(frozen=True)
class Line:
    spans: tuple[Span, ...]
    kind: Literal["text", "heading", "item", "excerpt", "row"] = "text"
    """An item sits under a heading. An excerpt is code, and may hold line breaks.

    A row's spans are cells. The terminal sets rows as a table, with the first as its header.
    """
    buttons: tuple[Button, ...] = ()

    @property
    def text(self) -> str:
        return (" | " * (self.kind == "row")).join(span.text for span in self.spans)


@dataclass(frozen=True)
class Attachment:
    name: str
    text: str


@dataclass(frozen=True)
class Image:
    """Nothing can mask a picture, so whoever draws it masks its words first."""

    name: str
    base64: str
    description: str

    @property
    def png(self) -> bytes:
        return b64decode(self.base64)


@dataclass(frozen=True)
class Card:
    title: str = ""
    lines: tuple[Line, ...] = ()
    buttons: tuple[Button, ...] = ()
    attachment: Attachment | None = None
    invites_verdict: bool = False
    """The message gets a thread of its own, and the bot offers both verdict reactions."""
    opens_thread: bool = False
    image: Image | None = None
    """Where one cannot be shown it is left out, so the lines must stand without it."""

    @property
    def text(self) -> str:
        body = [("  " if line.kind == "item" else "") + line.text for line in self.lines]
        return "\n".join([self.title, *body] if self.title else body)

    def to_json(self) -> str:
        known = (text for card, text in list(_lately_stored) if card is self)
        if not (stored := next(known, "")):
            stored = json.dumps(self, default=vars)
            if len(stored) > _LARGE_BYTES:
                _lately_stored.append((self, stored))
        return stored

    @staticmethod
    def from_json(stored: str) -> "Card":
        if known := next((card for card, text in list(_lately_stored) if text == stored), None):
            return known
        card = json.loads(stored)
        lines = tuple(
            Line(
                tuple(Span(**span) for span in line["spans"]),
                line["kind"],
                tuple(Button(**button) for button in line["buttons"]),
            )
            for line in card["lines"]
        )
        return Card(
            card["title"],
            lines,
            tuple(Button(**button) for button in card["buttons"]),
            Attachment(**card["attachment"]) if card["attachment"] else None,
            card["invites_verdict"],
            card.get("opens_thread", False),
            Image(**card["image"]) if card.get("image") else None,
        )


def _spans(parts: tuple[str | Span, ...]) -> tuple[Span, ...]:
    return tuple(Span(part) if isinstance(part, str) else part for part in parts if part)


def line(*parts: str | Span) -> Line:
    return Line(_spans(parts))


def item(*parts: str | Span, buttons: tuple[Button, ...] = ()) -> Line:
    return Line(_spans(parts), "item", buttons)


def heading(text: str) -> Line:
    return Line((Span(text),), "heading")


def excerpt(text: str) -> Line:
    return Line((Span(text),), "excerpt")


def row(*cells: str) -> Line:
    return Line(tuple(map(Span, cells)), "row")


def code(text: str) -> Span:
    return Span(text, "code")


def strong(text: str) -> Span:
    return Span(text, "strong")


def dim(text: str) -> Span:
    return Span(text, "dim")


def sentence(*parts: str | Span) -> Card:
    return Card(lines=(line(*parts),))


def masked(card: Card) -> Card:
    file = card.attachment and replace(card.attachment, text=mask(card.attachment.text))
    lines = tuple(map(_masked_line, card.lines))
    return replace(card, title=mask(card.title), lines=lines, attachment=file)


def _masked_line(line: Line) -> Line:
    if all(len(span.text) < _LONGEST_REMEMBERED and _is_harmless(span.text) for span in line.spans):
        return line
    return replace(line, spans=tuple(replace(span, text=mask(span.text)) for span in line.spans))


@lru_cache(maxsize=20_000)
def _is_harmless(text: str) -> bool:
    """One desk is much like the last."""
    return mask(text) == text


def fitted(card: Card, fits: Callable[[Card], bool], can_attach: bool = True) -> Card:
    """The card, or as many of its first lines as fit, with the whole text attached."""
    if fits(card):
        return card
    whole = card.attachment or Attachment("landdesk.txt", card.text + "\n")
    attaches = can_attach and card.attachment is None

    def first(count: int) -> Card:
        rest = counted(len(card.lines) - count, "more line")
        note = line(dim(f"{rest} in the attached file" if attaches else f"{rest} did not fit"))
        lines = (*card.lines[:count], note)
        return replace(card, lines=lines, attachment=whole if can_attach else None)

    low, high = 0, len(card.lines) - 1
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if fits(first(middle)) else (low, middle - 1)
    return first(low)
