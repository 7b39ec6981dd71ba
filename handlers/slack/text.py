"""A line's spans in Slack's three kinds of text, none of which lets outside text act as markup."""

import re
from dataclasses import replace

from bot.wording import clipped
from handlers.cards.card import Line, Span
from handlers.slack.api import Json
from handlers.slack.people import GROUP_ID, USER_ID

SECTION_LENGTH = 3000
_STYLES = {"strong": "bold", "code": "code", "dim": "italic"}
_MARKERS = {"strong": "*", "code": "`", "dim": "_", "plain": ""}
_WEB_URL = re.compile(r"https?://[^\s<>|]{1,2000}")
# Markers, :emoji:, URLs and anything that starts a mention or a new line.
_ACTIVE_IN_MRKDWN = re.compile(r"[*_~`@\n\r]|:\S")
_ACTIVE_IN_CODE = re.compile(r"[`@\n\r]|://")
_LOOKALIKES = str.maketrans("*~`", "∗∼ˋ")
_WORD_JOINER = "\u2060"


def spans_of(line: Line) -> list[Span]:
    if line.kind == "heading":
        return [
            replace(span, style="strong") if span.style == "plain" else span
            for span in line.spans
            if span.text or span.mention
        ]
    spans = [Span("• ")] if line.kind == "item" else []
    for span in line.spans:
        # Slack has no columns, but what padding kept apart must stay apart.
        if spans and spans[-1].width and not (spans[-1].text[-1:] + span.text[:1]).count(" "):
            spans.append(Span(" "))
        if span.text or span.mention:
            spans.append(span)
    return spans


def rich_text(span: Span) -> Json:
    """A rich text element. Slack parses nothing inside one."""
    if USER_ID.fullmatch(span.mention):
        return {"type": "user", "user_id": span.mention}
    if GROUP_ID.fullmatch(span.mention):
        return {"type": "usergroup", "usergroup_id": span.mention}
    element: Json = {"type": "text", "text": span.text or span.mention}
    if _WEB_URL.fullmatch(span.url):
        element |= {"type": "link", "url": span.url}
    if span.style in _STYLES:
        element["style"] = {_STYLES[span.style]: True}
    return element


def mrkdwn(spans: list[Span]) -> str | None:
    """The spans as mrkdwn, or None if that could change them: it cannot escape its markers."""
    text, after_marker = "", False
    for span in spans:
        if (piece := _mrkdwn_piece(span)) is None:
            return None
        styled = span.style != "plain"
        marked = styled and not piece[:1].isspace()
        # Markers work only at the edge of a word.
        if (marked and text[-1:].strip(" (")) or (after_marker and piece[:1].strip(" ,.;:)")):
            return None
        text, after_marker = text + piece, styled and not piece[-1:].isspace()
    quoted = text.lstrip().startswith("&gt;")
    emoji = re.search(r":[\w+'-]+:", text)
    return text if text.strip() and len(text) <= SECTION_LENGTH and not (quoted or emoji) else None


def _mrkdwn_piece(span: Span) -> str | None:
    element = rich_text(span)
    if element["type"] == "user":
        return f"<@{span.mention}>"
    if element["type"] == "usergroup":
        return f"<!subteam^{span.mention}>"
    text: str = element["text"]
    if (_ACTIVE_IN_CODE if span.style == "code" else _ACTIVE_IN_MRKDWN).search(text):
        return None
    if not (core := text.strip()):
        return text
    marker = _MARKERS[span.style]
    inner = _escaped(core)
    if element["type"] == "link":
        if re.search(r"[*~`]", span.url):
            return None
        return text.replace(core, f"<{_escaped(span.url)}|{marker}{inner}{marker}>")
    return text.replace(core, f"{marker}{inner}{marker}")


def notification(text: str) -> str:
    """The fallback text. Some methods always parse it, so markers become lookalikes."""
    text = clipped(text.strip(), 600).translate(_LOOKALIKES)
    text = re.sub(r"(?<![^\W_])_|_(?![^\W_])", "＿", text)
    return _escaped(re.sub(r"[@#:.](?=\S)", rf"\g<0>{_WORD_JOINER}", text))


def _escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
