"""Lines as Discord markdown, in which no text is read as markup."""

import re
from collections.abc import Container
from functools import lru_cache
from urllib.parse import quote

from handlers.cards.card import Line, Span

_INVISIBLE = "\u200b"
# A colon before a non-space could start an emoji name or make a link of a bare address.
_MARKUP_ANYWHERE = re.compile(r"[\\*_~`|<>\[\]@]|:(?=\S|\Z)")
_MARKUP_AT_LINE_START = re.compile(r"^([ \t]*)([-+#])|^([ \t]*\d+)(\.)(?=\s|\Z)", re.MULTILINE)


def units(text: str) -> int:
    """Length in UTF-16, the strictest way that Discord might count it."""
    return len(text.encode("utf-16-le", errors="replace")) // 2


def encodable(text: str) -> str:
    """Without the lone surrogates that undecodable file names leave behind."""
    return text.encode(errors="replace").decode()


def is_id(text: str) -> bool:
    return bool(text and re.fullmatch(r"[0-9]{1,20}", text))


def markdown(line: Line, roles: Container[str]) -> str:
    """`roles` tells which mentioned ids are roles; the rest are users."""
    if line.kind == "excerpt":
        # Nothing can be escaped in a fence, so backticks are kept from touching.
        body = re.sub("`(?=`)", "`" + _INVISIBLE, line.text)
        return encodable(f"```\n{body}\n```") if body.strip() else ""
    text = "• " if line.kind == "item" else ""
    for span in line.spans:
        marked = _span(span, line.kind == "heading", roles)
        # Touching delimiters would merge into a different one.
        if marked.startswith(("`", "*")) and text.endswith(marked[0]):
            text += _INVISIBLE
        text += marked
    return encodable(text)


def _span(span: Span, in_heading: bool, roles: Container[str]) -> str:
    if is_id(span.mention):
        return f"<@&{span.mention}>" if span.mention in roles else f"<@{span.mention}>"
    core = span.text.strip()
    if not core:
        return span.text
    before, _, after = span.text.partition(core)
    # Nothing can be escaped in inline code, so text that would end it, or its link, stays plain.
    breaks_out = re.search(r"[`\r\n\[\]]" if span.url else r"[`\r\n]", core)
    if span.style == "code" and not breaks_out:
        marked = f"`{core}`"
    elif span.style == "strong" or in_heading:
        marked = f"**{_escaped(core)}**"
    else:
        marked = _escaped(core)
    if re.match(r"https?://\S", span.url):
        marked = f"[{marked}]({quote(span.url, safe='%/:?#&=+,;@!$', errors='replace')})"
    return before + marked + after


@lru_cache(maxsize=2048)  # Fitting a long card renders its lines several times.
def _escaped(text: str) -> str:
    text = _MARKUP_ANYWHERE.sub(r"\\\g<0>", text)
    return _MARKUP_AT_LINE_START.sub(r"\1\3\\\2\4", text)
