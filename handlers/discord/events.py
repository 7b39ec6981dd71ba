"""Discord's events as Inbound events."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import discord

from handlers.cards.card import NOT_REAL, REAL
from handlers.cards.races import NUMBERS
from handlers.delivery.surface import Inbound
from handlers.discord.layout import pressed_command
from handlers.discord.people import People
from handlers.discord.places import Place
from handlers.discord.slash import SlashCommands

SURFACE = "discord"
_SELECTORS = dict.fromkeys((0xFE0E, 0xFE0F))
_MEANINGS = {emoji.translate(_SELECTORS): emoji for emoji in (REAL, NOT_REAL, *NUMBERS)} | {
    "✔": REAL
}
_MENTION = re.compile(r"<@[!&]?([0-9]{1,20})>([:,]?[ \xa0]*)")


def meaning_of(emoji: object) -> str:
    """REAL, NOT_REAL, one of NUMBERS or "". Some keyboards add a variation selector."""
    return _MEANINGS.get(str(emoji).translate(_SELECTORS), "")


def is_from_person(message: discord.Message) -> bool:
    typed = message.type in (discord.MessageType.default, discord.MessageType.reply)
    return typed and not (message.author.bot or message.webhook_id)


def written(message: discord.Message, place: Place, people: People) -> Inbound:
    """A person's message, whether it came as an event or from history."""
    # A forwarded message has a reference too.
    reference = message.reference if message.type is discord.MessageType.reply else None
    is_self = {people.means_self(int(found[1])) for found in _MENTION.finditer(message.content)}
    return Inbound(
        SURFACE,
        f"message:{message.id}",
        "message",
        str(message.author.id),
        place.channel,
        as_typed(message, people),
        message=str(message.id),
        thread=place.thread or (str(reference.message_id) if reference else ""),
        direct=place.direct,
        # Not message.mentions: a reply to the bot lists it there without anyone typing its name.
        mentioned=True in is_self,
        mentions_others=False in is_self or message.mention_everyone,
    )


def reacted(event: discord.RawReactionActionEvent, place: Place, delivery: str) -> Inbound:
    return Inbound(
        SURFACE,
        f"reaction:{delivery}",
        "reaction" if event.event_type == "REACTION_ADD" else "unreaction",
        str(event.user_id),
        place.channel,
        meaning_of(event.emoji),
        message=str(event.message_id),
        thread=place.thread,
        direct=place.direct,
    )


def interacted(interaction: discord.Interaction, commands: SlashCommands) -> Inbound | None:
    if interaction.user.bot or not interaction.channel or not interaction.data:
        return None
    data: Mapping[str, Any] = interaction.data
    place = Place.of(interaction.channel)
    inbound = Inbound(
        SURFACE,
        f"interaction:{interaction.id}",
        "command",
        str(interaction.user.id),
        place.channel,
        thread=place.thread,
        direct=place.direct,
        token=interaction.token,
    )
    if interaction.type is discord.InteractionType.application_command:
        text, options = commands.read(data)
        return replace(inbound, text=text, options=options)
    if interaction.type is discord.InteractionType.component and (holder := interaction.message):
        message = "" if holder.flags.ephemeral else str(holder.id)
        text = pressed_command(data["custom_id"])
        return replace(inbound, kind="button", text=text, message=message)
    return None


def as_typed(message: discord.Message, people: People) -> str:
    names = {role.id: role.name for role in message.role_mentions}
    names |= {user.id: user.display_name for user in message.mentions}

    def spelled(mention: re.Match[str]) -> str:
        named = int(mention[1])
        return "" if people.means_self(named) else f"@{names.get(named, named)}{mention[2]}"

    text = re.sub(r"<(https?://[^\s<>]+|#[0-9]+)>", r"\1", message.content)
    text = re.sub(r"<a?(:\w+:)[0-9]+>", r"\1", text)
    return _MENTION.sub(spelled, text).strip()
