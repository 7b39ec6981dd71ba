"""Reading back what was posted, and what people left while the bot was away."""

import asyncio
import re
from collections import defaultdict
from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace
from itertools import count

import discord

from handlers.delivery.surface import Activity, Inbound, is_far_enough
from handlers.discord import events
from handlers.discord.errors import Code, snowflake, tolerating
from handlers.discord.layout import mark
from handlers.discord.people import People
from handlers.discord.places import Place, Places
from handlers.orchestrator.question import MOST_MESSAGES, Said

_MOST_MESSAGES_SEARCHED_FOR_REPLIES = 2000


@dataclass
class _Searched:
    """The stretch of a channel that was searched for replies, so no finding reads it again."""

    after: int = 0
    until: int = 0
    replies: dict[int, Inbound] = field(default_factory=dict)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class History:
    def __init__(self, places: Places, people: People) -> None:
        self._places = places
        self._people = people
        self._searched: defaultdict[int, _Searched] = defaultdict(_Searched)

    async def find(self, channel: discord.PartialMessageable, key: str, since: float) -> str | None:
        searched = count(1)
        # A thread that was never opened holds nothing.
        with tolerating(Code.UNKNOWN_CHANNEL):
            async for message in channel.history(limit=None):
                marked = any(getattr(part, "id", 0) == mark(key) for part in message.components)
                if marked and self._people.is_self(message.author.id):
                    return str(message.id)
                if is_far_enough(next(searched), message.created_at.timestamp(), since):
                    break
        return None

    async def activity(self, channel: str, message: str) -> Activity:
        holder = self._places.channel(channel)
        posted = await holder.fetch_message(snowflake(message))
        reactions = frozenset([pair async for pair in self._reactions(posted)])
        replies = await self._native_replies(holder, posted.id)
        if posted.flags.has_thread:
            with tolerating(Code.UNKNOWN_CHANNEL):
                async for reply in self._places.channel(message).history(limit=None):
                    if events.is_from_person(reply):
                        replies.append(self._caught_up(reply, Place(channel, message)))
        return Activity(reactions, tuple(sorted(replies, key=lambda reply: int(reply.message))))

    async def conversation(self, inbound: Inbound) -> list[Said]:
        """A plain Reply has no thread of its own, and a thread may have no first message."""
        found: dict[int, discord.Message] = {}
        if inbound.thread:
            with tolerating(Code.UNKNOWN_MESSAGE):
                holder = self._places.channel(inbound.channel)
                first = await holder.fetch_message(snowflake(inbound.thread))
                found[first.id] = first
        if place := inbound.channel if inbound.direct else inbound.thread:
            with tolerating(Code.UNKNOWN_CHANNEL):
                latest = self._places.channel(place).history(limit=MOST_MESSAGES + 1)
                found |= {message.id: message async for message in latest}
        return [self._said(found[id]) for id in sorted(found)]

    def _said(self, message: discord.Message) -> Said:
        author = message.author
        shown = (
            part.content for part in message.components if isinstance(part, discord.TextDisplay)
        )
        laid_out = re.sub(r"\\(\W|_)", r"\1", "\n".join(shown))
        text = events.as_typed(message, self._people) or laid_out
        own = self._people.is_self(author.id)
        return Said(str(message.id), str(author.id), author.display_name, text, own)

    async def _reactions(self, message: discord.Message) -> AsyncIterator[tuple[str, str]]:
        for reaction in message.reactions:
            if not (meaning := events.meaning_of(reaction.emoji)):
                continue
            by_others = {
                discord.ReactionType.normal: reaction.normal_count - reaction.me,
                discord.ReactionType.burst: reaction.burst_count,
            }
            for kind in (kind for kind, others in by_others.items() if others):
                async for user in reaction.users(type=kind):
                    if not user.bot:
                        yield str(user.id), meaning

    async def _native_replies(self, channel: discord.PartialMessageable, to: int) -> list[Inbound]:
        """Discord cannot list a message's replies, so the channel after it is searched."""
        place = await self._places.locate(channel.id)
        searched = self._searched[channel.id]

        async def search(after: int, before: int | None = None) -> int:
            newest = after
            limit = _MOST_MESSAGES_SEARCHED_FOR_REPLIES
            async for message in _newest_first(channel, after, before, limit):
                newest = max(newest, message.id)
                if message.reference and events.is_from_person(message):
                    searched.replies[message.id] = self._caught_up(message, place)
            return newest

        async with searched.lock:
            if not searched.after:
                searched.after = searched.until = to
            searched.until = await search(searched.until)
            if to < searched.after:
                await search(to, searched.after + 1)
                searched.after = to
        return [reply for reply in searched.replies.values() if reply.thread == str(to)]

    def _caught_up(self, message: discord.Message, place: Place) -> Inbound:
        inbound = events.written(message, place, self._people)
        return replace(inbound, written_at=message.created_at.timestamp())


async def _newest_first(
    channel: discord.PartialMessageable,
    after: int,
    before: int | None = None,
    limit: int | None = None,
) -> AsyncIterator[discord.Message]:
    start = discord.Object(before) if before else None
    async for message in channel.history(limit=limit, before=start):
        if message.id <= after:
            return
        yield message
