"""Slack as a Surface: where each card goes, and how it is found again."""

import asyncio
import hashlib
import logging
from collections import deque
from collections.abc import Collection
from dataclasses import replace
from itertools import count

from handlers.cards.card import Attachment, Card, dim, line
from handlers.delivery.surface import (
    Activity,
    Address,
    Identity,
    Impossible,
    Inbound,
    Listener,
    Refused,
    is_far_enough,
)
from handlers.orchestrator.question import Said
from handlers.slack import blocks, conversation, events
from handlers.slack.api import SLACK_API_URL, Json, WebApi
from handlers.slack.connection import stay_connected
from handlers.slack.people import People

log = logging.getLogger(__name__)

_THREAD_UNREADABLE = ("missing_scope", "not_allowed_token_type", "no_permission", "access_denied")
_OUTSIDE_CHANNEL = ("not_in_channel", "channel_not_found", "user_not_in_channel", "is_archived")


class SlackSurface:
    name = events.SURFACE
    pace = 1.0

    def __init__(
        self,
        bot_token: str,
        app_token: str,
        api_url: str = SLACK_API_URL,
        silence_limit: float = 25,
    ) -> None:
        self._app_token = app_token.strip()
        self._api_url = api_url
        self._silence_limit = silence_limit
        self._api = WebApi(bot_token, api_url)
        self._people = People(self._api)
        # Slack shows an upload in its thread only after a delay.
        self._just_uploaded: deque[tuple[str, str, int]] = deque(maxlen=100)

    async def run(self, listener: Listener) -> None:
        own_id = await self._people.sign_in()
        reactions_in_order = asyncio.Lock()

        async def deliver(payload: Json) -> None:
            for inbound in events.inbounds(payload, own_id):
                if inbound.kind in ("reaction", "unreaction"):
                    async with reactions_in_order:
                        if not await self._people.is_known_bot(inbound.user):
                            await listener.receive(inbound)
                else:
                    await listener.receive(inbound)

        await stay_connected(
            self._app_token,
            self._api_url,
            self._silence_limit,
            deliver,
            lambda: listener.connected(self.name),
            listener.lost,
        )

    async def post(self, to: Address, card: Card, key: str) -> str:
        if to.home:
            await self._api.call("views.publish", user_id=to.user, view=blocks.home(card))
            return ""
        shown = blocks.fit(card)
        if to.user and not (shown.attachment or shown.image) and await self._whisper(to, shown):
            return ""
        try:
            channel, thread = await self._place(to)
            posted = await self._api.call(
                "chat.postMessage",
                channel=channel,
                thread_ts=thread,
                metadata=_metadata(key),
                **blocks.message(shown),
            )
        except Refused as refusal:
            # /land works where the bot cannot post, and whoever typed it is waiting.
            if to.token and await self._api.respond(to.token, _with_advice(card, refusal)):
                return ""
            raise
        return str(posted["ts"])

    async def edit(self, to: Address, message: str, card: Card, key: str) -> None:
        if to.home:
            await self.post(to, card, key)
            return
        channel, _ = await self._place(to)
        await self._api.call(
            "chat.update",
            channel=channel,
            ts=message,
            metadata=_metadata(key),
            **blocks.message(blocks.fit(card, can_attach=False)),
        )

    async def find(self, to: Address, key: str, since: float) -> str | None:
        """A private card is found only if it went to the direct messages."""
        if to.home:
            return None
        own_id = await self._people.own_id()
        channel, thread = await self._place(to)
        wanted, searched = _metadata(key)["event_payload"], count(1)
        async for message in self._api.messages(channel, thread):
            carried = message.get("metadata", {}).get("event_payload")
            if carried == wanted and message.get("user") == own_id:
                return str(message["ts"])
            # A channel comes newest first, and a thread oldest first.
            if not thread and is_far_enough(next(searched), float(message["ts"]), since):
                break
        return None

    async def complete(self, to: Address, message: str, card: Card) -> None:
        attachment = blocks.fit(card).attachment
        if not message or not (attachment or card.image or card.invites_verdict):
            return
        channel, thread = await self._place(to)
        files = [(thread or message, attachment.name, _bytes(attachment), "")] if attachment else []
        if image := card.image:
            files.append((thread, image.name, image.png, image.description))  # Not folded away.
        for under, name, content, alt in files:
            if not await self._has_file(channel, under, message, name, content):
                await self._api.upload(channel, under, name, content, alt)
                self._just_uploaded.append((channel, message, hash(content)))
                if to.user and name == files[-1][1]:
                    await self._point_to_direct_messages(to, card)
        if card.invites_verdict:
            for name in events.VERDICT_REACTIONS:
                await self._api.call(
                    "reactions.add",
                    ["already_reacted"],
                    channel=channel,
                    timestamp=message,
                    name=name,
                )

    async def activity(self, channel: str, message: str) -> Activity:
        own_id = await self._people.own_id()
        answer = await self._api.call(
            "reactions.get", channel=channel, timestamp=message, full=True
        )
        # A deleted message that has replies leaves a tombstone.
        if answer["message"].get("subtype") == "tombstone":
            raise Impossible("The Slack message was deleted.")
        reactions = {
            (user, meaning)
            for reaction in answer["message"].get("reactions", ())
            if (meaning := events.REACTIONS.get(reaction["name"]))
            for user in reaction["users"]
            if not await self._people.is_known_bot(user)
        }
        thread = self._api.messages(channel, message, tolerate=_THREAD_UNREADABLE)
        replies = [
            replace(reply, written_at=float(reply.message))
            async for entry in thread
            if (reply := events.written(entry, channel, own_id)) and reply.thread == message
        ]
        return Activity(frozenset(reactions), tuple(replies))

    async def conversation(self, inbound: Inbound) -> list[Said]:
        return await conversation.around(inbound, self._api, self._people)

    async def identify(self, user: str, groups: Collection[str]) -> Identity:
        return await self._people.identify(user, groups)

    async def _place(self, to: Address) -> tuple[str, str]:
        """The channel and thread for a lasting message. A private one is a direct message."""
        if not to.user:
            return to.channel, to.thread
        direct = await self._people.direct_channel(to.user)
        return direct, to.thread if direct == to.channel else ""

    async def _whisper(self, to: Address, card: Card) -> bool:
        """Shows the card to one person where they asked. False when it needs a direct message."""
        if not to.channel:
            return False
        # /land also works in a conversation between two people, which the bot cannot post to.
        if events.is_direct(to.channel) and (await self._place(to))[0] == to.channel:
            return False
        message = blocks.message(card)
        # Slack accepts an ephemeral message in a thread with no replies, and never shows it.
        if to.thread and await self._has_replies(to.channel, to.thread):
            message["thread_ts"] = to.thread
        if to.token and await self._api.respond(to.token, message):
            return True
        answer = await self._api.call(
            "chat.postEphemeral", _OUTSIDE_CHANNEL, channel=to.channel, user=to.user, **message
        )
        return "error" not in answer

    async def _has_replies(self, channel: str, thread: str) -> bool:
        page = await self._api.call(
            "conversations.replies",
            [*_THREAD_UNREADABLE, *_OUTSIDE_CHANNEL, "thread_not_found"],
            channel=channel,
            ts=thread,
            limit=1,
        )
        return any(message.get("reply_count") for message in page.get("messages", ()))

    async def _point_to_direct_messages(self, to: Address, card: Card) -> None:
        note = line(dim("The whole answer comes with a file, so it is in your direct messages."))
        start = replace(card, lines=(note, *card.lines * (not card.image)), attachment=None)
        try:
            await self._whisper(to, blocks.fit(start, can_attach=False))
        except Exception as error:
            # The answer itself has arrived, with a notification of its own.
            log.info("Could not tell %s where the file went: %s", to.user, error)

    async def _has_file(
        self, channel: str, thread: str, message: str, name: str, content: bytes
    ) -> bool:
        if (channel, message, hash(content)) in self._just_uploaded:
            return True
        own_id = await self._people.own_id()
        later = self._api.messages(channel, thread, message, _THREAD_UNREADABLE)
        shared = [
            (found.get("title"), found.get("size"))
            async for entry in later
            if entry.get("user") == own_id
            for found in entry.get("files", ())
        ]
        return (name, len(content)) in shared


def _metadata(key: str) -> Json:
    # A digest has a fixed size and nothing for Slack to escape.
    digest = hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()
    return {"event_type": "landdesk_message", "event_payload": {"key": digest}}


def _with_advice(card: Card, refusal: Refused) -> Json:
    advised = replace(card, lines=(line(dim(str(refusal))), *card.lines))
    return blocks.message(blocks.fit(advised, can_attach=False))


def _bytes(file: Attachment) -> bytes:
    # Slack refuses an empty file.
    return file.text.encode(errors="replace") or b"\n"
