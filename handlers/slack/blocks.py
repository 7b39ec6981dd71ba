"""Cards as Block Kit, within Slack's limits."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from bot.wording import clipped
from handlers.cards.card import Button, Card, Line, Span, fitted, heading
from handlers.slack.api import Json
from handlers.slack.text import mrkdwn, notification, rich_text, spans_of

MESSAGE_BLOCKS, HOME_BLOCKS = 50, 100
# Undocumented: Slack is reported to refuse blocks that hold about 13,000 characters in all.
TEXT_BUDGET = 11_000
HEADER_LENGTH, TITLE_LENGTH = 150, 500
BUTTONS_PER_BLOCK, LABEL_LENGTH, VALUE_LENGTH = 25, 75, 2000
_MARKUP_PER_SPAN = 4


def fit(card: Card, can_attach: bool = True) -> Card:
    """Only the amount of text can cost a card its lines, since any number share one block."""
    return fitted(card, lambda shorter: _length(shorter) <= TEXT_BUDGET, can_attach)


def message(card: Card) -> Json:
    """The arguments that show a card which `fit` has returned."""
    return {
        "text": notification(card.text) or "Landdesk",
        "blocks": _blocks(card, MESSAGE_BLOCKS),
        "mrkdwn": False,
        "parse": "none",
        "link_names": False,
        "unfurl_links": False,
        "unfurl_media": False,
    }


def home(card: Card) -> Json:
    return {"type": "home", "blocks": _blocks(fit(card, can_attach=False), HOME_BLOCKS)}


def _length(card: Card) -> int:
    buttons = card.buttons[:BUTTONS_PER_BLOCK]
    return (
        min(len(card.title), TITLE_LENGTH)
        + sum(min(len(button.label), LABEL_LENGTH) for button in buttons)
        + sum(_line_length(line) for line in card.lines)
    )


def _line_length(line: Line) -> int:
    return _MARKUP_PER_SPAN + sum(_span_length(span) for span in line.spans)


def _span_length(span: Span) -> int:
    return len(span.text) + len(span.url) + len(span.mention) + _MARKUP_PER_SPAN


def _blocks(card: Card, most: int) -> list[Json]:
    top: list[Json] = []
    lines = list(card.lines)
    if title := card.title.strip():
        # A header is large: right above headings, too loud for a notice.
        has_headings = any(line.kind == "heading" for line in lines)
        # Slack reads its escapes and brackets even in plain text.
        if has_headings and len(title) <= HEADER_LENGTH and not set(title) & set("&<>"):
            top = [{"type": "header", "text": _plain(title)}]
        else:
            lines.insert(0, heading(clipped(title, TITLE_LENGTH)))
    bottom = _actions(card.buttons)
    room = most - len(top) - len(bottom)
    body = _body(lines, room, TEXT_BUDGET - _length(card))
    return [*top, *body, *bottom] or _text([Line((Span("Nothing to show."),))])


def _body(lines: Sequence[Line], room: int, spare_text: int) -> list[Json]:
    """Rows keep their buttons, from the top, for as long as every later line still fits."""
    blocks: list[Json] = []
    done = 0
    for index, line in enumerate(lines):
        if not (actions := _actions(line.buttons)):
            continue
        buttons = actions[0]["elements"]
        spare_text -= sum(len(button["text"]["text"]) for button in buttons)
        beside = mrkdwn(spans_of(line)) if len(buttons) == 1 and line.kind != "excerpt" else None
        if beside and (growth := max(len(beside) - _line_length(line), 0)) <= spare_text:
            spare_text -= growth
            text = {"type": "mrkdwn", "text": beside, "verbatim": True}
            section = {"type": "section", "text": text, "accessory": buttons[0]}
            more = [*_text(lines[done:index]), section]
        else:
            more = [*_text(lines[done : index + 1]), *actions]
        if spare_text < 0 or len(blocks) + len(more) + (index + 1 < len(lines)) > room:
            break
        blocks += more
        done = index + 1
    return blocks + _text(lines[done:])


def _text(lines: Iterable[Line]) -> list[Json]:
    """One block for all these lines, or none when they are blank."""
    parts: list[Json] = []
    for is_excerpt, run in groupby(lines, lambda line: line.kind == "excerpt"):
        if is_excerpt:
            kind, spans = "rich_text_preformatted", [Span("\n".join(line.text for line in run))]
        else:
            kind = "rich_text_section"
            spans = [span for line in run for span in (Span("\n"), *spans_of(line))][1:]
        if any(span.text.strip() or span.mention for span in spans):
            parts.append({"type": kind, "elements": _joined(map(rich_text, spans))})
    return [{"type": "rich_text", "elements": parts}] if parts else []


def _joined(elements: Iterable[Json]) -> list[Json]:
    joined: list[Json] = []
    for element in elements:
        if joined and element.keys() == joined[-1].keys() == {"type", "text"}:
            joined[-1]["text"] += element["text"]
        else:
            joined.append(element)
    return joined


def _actions(buttons: Sequence[Button]) -> list[Json]:
    # A clipped command would be a different command, so that button is left out.
    elements = [
        {
            "type": "button",
            "action_id": f"press-{number}",
            "text": _plain(clipped(button.label, LABEL_LENGTH)),
            "value": button.command,
        }
        for number, button in enumerate(buttons[:BUTTONS_PER_BLOCK])
        if button.label.strip() and 0 < len(button.command) <= VALUE_LENGTH
    ]
    return [{"type": "actions", "elements": elements}] if elements else []


def _plain(text: str) -> Json:
    return {"type": "plain_text", "text": text, "emoji": False}
