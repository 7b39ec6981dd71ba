"""Cards as text for a terminal. Outside text cannot move the cursor or change colours."""

import io
import os
import re
from itertools import groupby
from typing import Literal, TextIO

from handlers.cards.card import Card, Line, Span

TABLE_COLUMNS = 80
_STYLES = {"strong": "1", "dim": "2", "code": "36", "heading": "1;4"}
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def harmless(text: str) -> str:
    return _CONTROLS.sub("�", text.replace("\r\n", "\n"))


def render(card: Card, colour: bool) -> str:
    """A card's own buttons are shown as what to type. A row's buttons would drown the rows."""
    lines = [_styled(card.title, "strong", colour)] if card.title else []
    for is_table, run in groupby(card.lines, lambda line: line.kind == "row"):
        alike = list(run)
        lines += [_table(alike, colour)] if is_table else (_line(line, colour) for line in alike)
    if card.buttons:
        typed = "  ·  ".join(button.command for button in card.buttons)
        lines.append(_styled(f"→ {typed}", "dim", colour))
    if card.attachment:
        lines.append(harmless(card.attachment.text).rstrip("\n"))
    return "\n".join(lines)


def _table(rows: list[Line], colour: bool) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    header, *body = ([Text(harmless(span.text)) for span in row.spans] for row in rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for number, title in enumerate(header):
        justify: Literal["left", "right"] = "right" if number else "left"
        table.add_column(title, justify=justify, overflow="fold", no_wrap=not number)
    for cells in body:
        table.add_row(*cells)
    text = io.StringIO()
    Console(file=text, width=TABLE_COLUMNS, force_terminal=colour).print(table)
    return text.getvalue().rstrip("\n")


def _line(line: Line, colour: bool) -> str:
    if line.kind == "excerpt":
        return "\n".join(f"    {_styled(part, 'code', colour)}" for part in line.text.split("\n"))
    if line.kind == "heading":
        return _styled(line.text, "heading", colour)
    return "  " * (line.kind == "item") + "".join(_span(span, colour) for span in line.spans)


def _span(span: Span, colour: bool) -> str:
    return _styled(span.text, span.style, colour) + " " * (span.width - len(span.text))


def _styled(text: str, style: str, colour: bool) -> str:
    text = harmless(text).replace("\n", " ")
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if colour and style in _STYLES else text
