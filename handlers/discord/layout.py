"""Cards as Discord's layout components, within its limits.

Unlike an embed, these let a row's buttons sit under that row and a mention ping in place.
"""

import hashlib
import io
import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace

import discord
from discord import ui

from bot.wording import clipped
from handlers.cards.card import Attachment, Button, Card, Line, code, fitted, heading, line
from handlers.discord.markup import encodable, is_id, markdown, units

TEXT_LENGTH, COMPONENTS, FILE_BYTES = 4000, 40, 10 * 1024 * 1024
BUTTONS_PER_ROW, LABEL_LENGTH, CUSTOM_ID_LENGTH = 5, 80, 100
_TITLE_LENGTH, _CARD_BUTTONS, _MENTIONS = 500, 25, 100
_DESCRIPTION_LENGTH = 256
_NUMBER_PREFIX = len("40:")
_CUT_NOTE = b"\n[Cut here: Discord takes files of up to 10 MiB.]\n"

_Block = str | Sequence[Button]


@dataclass(frozen=True)
class Rendered:
    """Good for one request, which uses up its files."""

    view: ui.LayoutView
    files: list[discord.File]
    mentions: discord.AllowedMentions


def render(card: Card, key: str, roles: Container[str]) -> Rendered:
    card = fitted(_with_long_commands_typed(card), lambda shorter: _fits(shorter, roles))
    files = [_file(card.attachment)] if card.attachment else []
    view = ui.LayoutView(timeout=None)
    for block in _blocks(card, roles):
        if isinstance(block, str):
            view.add_item(ui.TextDisplay(block))
        else:
            view.add_item(_row(block, view.total_children_count))
    for file in files:
        view.add_item(ui.File(f"attachment://{file.filename}"))
    if image := card.image:
        files.append(discord.File(io.BytesIO(image.png), image.name))
        described = _shortened(image.description, _DESCRIPTION_LENGTH)
        picture = discord.MediaGalleryItem(f"attachment://{image.name}", description=described)
        view.add_item(ui.MediaGallery(picture))
    view.children[0].id = mark(key)
    # Presses are read from the interaction alone, so the library need not remember the view.
    view.stop()
    return Rendered(view, files, _allowed_mentions(card, roles))


def mark(key: str) -> int:
    """The key as the id of a message's first component, which history keeps and nobody sees."""
    lowest = COMPONENTS + 1  # Discord numbers the other components from 1.
    return lowest + int.from_bytes(_digest(key)) % (2**31 - lowest)


def nonce(key: str, channel: int) -> str:
    return _digest(f"{channel}:{key}").hex()[:25]


def pressed_command(custom_id: str) -> str:
    return custom_id.partition(":")[2]


def thread_name(card: Card) -> str:
    first_line = card.text.strip().partition("\n")[0]
    return _shortened(first_line, 100) or "Landdesk"


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()


def _shortened(text: str, most: int) -> str:
    lengths = range(most, 0, -1)
    return next(cut for n in lengths if units(cut := clipped(encodable(text), n)) <= most)


def _with_long_commands_typed(card: Card) -> Card:
    """A clipped command would be a different command, so its button becomes words to type."""

    def pressable(buttons: Sequence[Button]) -> tuple[Button, ...]:
        return tuple(b for b in buttons if units(b.command) <= CUSTOM_ID_LENGTH - _NUMBER_PREFIX)

    def typed(buttons: Sequence[Button]) -> Iterator[Line]:
        kept = pressable(buttons)
        return (line(f"{b.label}: ", code(f"/land {b.command}")) for b in buttons if b not in kept)

    lines: list[Line] = []
    for row in card.lines:
        if row.buttons:
            lines += [replace(row, buttons=pressable(row.buttons)), *typed(row.buttons)]
        else:
            lines.append(row)
    return replace(card, lines=(*lines, *typed(card.buttons)), buttons=pressable(card.buttons))


def _lines(card: Card) -> list[Line]:
    title = [heading(clipped(card.title, _TITLE_LENGTH))] if card.title else []
    return [*title, *card.lines]


def _fits(card: Card, roles: Container[str]) -> bool:
    used = 0
    for row in _lines(card):
        used += units(markdown(row, roles)) + 1
        if used > TEXT_LENGTH:
            return False
    return True


def _blocks(card: Card, roles: Container[str]) -> list[_Block]:
    """Rows keep their buttons, from the top, for as long as there are components to spare."""
    bottom = _in_rows(card.buttons[:_CARD_BUTTONS])
    last_text_and_file = 2
    spare = COMPONENTS - _components(bottom) - last_text_and_file - bool(card.image)
    blocks: list[_Block] = []
    waiting: list[str] = []
    for row in _lines(card):
        waiting.append(markdown(row, roles))
        if buttons := _in_rows(row.buttons):
            spare -= 1 + _components(buttons)
            if spare >= 0:
                blocks += ["\n".join(waiting), *buttons]
                waiting = []
    blocks += ["\n".join(waiting), *bottom]
    shown = [block for block in blocks if not isinstance(block, str) or block.strip()]
    return shown if shown or card.attachment else ["Nothing to show."]


def _in_rows(buttons: Sequence[Button]) -> list[Sequence[Button]]:
    starts = range(0, len(buttons), BUTTONS_PER_ROW)
    return [buttons[start : start + BUTTONS_PER_ROW] for start in starts]


def _components(rows: Sequence[Sequence[Button]]) -> int:
    return sum(1 + len(row) for row in rows)


def _row(buttons: Sequence[Button], first_number: int) -> ui.ActionRow[ui.LayoutView]:
    row: ui.ActionRow[ui.LayoutView] = ui.ActionRow()
    # Numbered, since two buttons of one message may not share an id.
    for number, button in enumerate(buttons, first_number):
        label = _shortened(button.label.strip(), LABEL_LENGTH) or "…"
        row.add_item(ui.Button(label=label, custom_id=encodable(f"{number}:{button.command}")))
    return row


def _file(attachment: Attachment) -> discord.File:
    # A component can refer only to a file whose name is plain ASCII.
    name = re.sub(r"[^A-Za-z0-9._-]", "-", attachment.name)[-100:].strip(".") or "landdesk.txt"
    content = attachment.text.encode(errors="replace") or b"\n"
    if len(content) > FILE_BYTES:
        kept = content[: FILE_BYTES - len(_CUT_NOTE)]
        content = kept.decode(errors="ignore").encode() + _CUT_NOTE
    return discord.File(io.BytesIO(content), name)


def _allowed_mentions(card: Card, roles: Container[str]) -> discord.AllowedMentions:
    named = {span.mention for row in card.lines for span in row.spans if is_id(span.mention)}
    ids = sorted(named)[:_MENTIONS]
    return discord.AllowedMentions(
        everyone=False,
        replied_user=False,
        users=[discord.Object(one) for one in ids if one not in roles],
        roles=[discord.Object(one) for one in ids if one in roles],
    )
