"""The fake workspace: its people, conversations and history."""

import itertools
import json
import time
from dataclasses import dataclass, field
from pathlib import Path

from tests.fakes.chat import Seen

_MANIFEST_FILE = Path(__file__).parents[2] / "handlers/onboarding/apps/slack-manifest.json"
MANIFEST = json.loads(_MANIFEST_FILE.read_text("utf-8"))

TEAM, GROUP = "T0TEAM", "S0REVIEWERS"
CHANNEL, OTHER_CHANNEL, UNJOINED_CHANNEL = "C0SHOP", "C0OTHER", "C0UNJOINED"
ANA, BEN, CY, ROBOT, LANDDESK = "U0ANA", "U0BEN", "U0CY", "U0ROBOT", "U0LANDDESK"
NAMES = {ANA: "Ana", BEN: "Ben", CY: "Cy", ROBOT: "Robot", LANDDESK: "Landdesk"}
BOT_IDS = {ROBOT: "B0ROBOT", LANDDESK: "B0LANDDESK"}
DIRECT_CHANNELS = {user: "D" + user[1:] for user in NAMES}
REACTION_NAMES = {"✅": "white_check_mark", "❌": "x", "👍": "+1", "👀": "eyes"}
REACTION_NAMES |= {"1️⃣": "one", "2️⃣": "two", "3️⃣": "three", "4️⃣": "four"}


class SlackError(Exception):
    """Answered as HTTP 200 with `ok: false`."""

    def __init__(self, code, **details):
        super().__init__(code, details)
        self.answer = {"ok": False, "error": code, **details}


@dataclass
class Message:
    channel: str
    ts: str
    user: str
    thread: str
    fields: dict
    reactions: dict[str, list[str]] = field(default_factory=dict)
    seen: Seen | None = None


class Workspace:
    def __init__(self):
        self.scopes = set(MANIFEST["oauth_config"]["scopes"]["bot"])
        self.joined = {CHANNEL, OTHER_CHANNEL, *DIRECT_CHANNELS.values()}
        self.deleted_channels = set()
        self.groups = {GROUP: [BEN]}
        self.messages = []
        self.seen = []
        self.homes = {}
        self.buttons = {}  # a Seen's id -> its button elements
        self._serials = itertools.count(1)
        self._last_microsecond = 0

    def new_id(self, prefix):
        return f"{prefix}{next(self._serials):06}"

    def new_ts(self):
        self._last_microsecond = max(self._last_microsecond + 1, time.time_ns() // 1000)
        return "{}.{:06}".format(*divmod(self._last_microsecond, 1_000_000))

    def require_joined(self, channel):
        if channel not in self.joined:
            exists = channel in {CHANNEL, OTHER_CHANNEL, UNJOINED_CHANNEL} - self.deleted_channels
            raise SlackError("not_in_channel" if exists else "channel_not_found")

    def add(self, channel, user, thread, **fields):
        message = Message(channel, self.new_ts(), user, thread or "", fields)
        self.messages.append(message)
        return message

    def find(self, channel, ts, missing="message_not_found"):
        for message in self.messages:
            if (message.channel, message.ts) == (channel, ts):
                return message
        raise SlackError(missing)

    def replies(self, channel, ts):
        return [m for m in self.messages if (m.channel, m.thread) == (channel, ts)]

    def delete(self, message):
        if message.seen:
            self.seen.remove(message.seen)
        if self.replies(message.channel, message.ts):
            message.fields = {"subtype": "tombstone", "text": "This message was deleted."}
            message.user, message.reactions, message.seen = "USLACKBOT", {}, None
        else:
            self.messages.remove(message)

    def as_json(self, message, with_metadata=False):
        shown = {"type": "message", "ts": message.ts, "user": message.user, **message.fields}
        if not with_metadata:
            shown.pop("metadata", None)
        if message.user in BOT_IDS:
            shown["bot_id"] = BOT_IDS[message.user]
        if message.thread:
            shown["thread_ts"] = message.thread
        elif replies := self.replies(message.channel, message.ts):
            shown |= {"thread_ts": message.ts, "reply_count": len(replies)}
        if reactions := [(name, users) for name, users in message.reactions.items() if users]:
            shown["reactions"] = [
                {"name": name, "users": users, "count": len(users)} for name, users in reactions
            ]
        return shown

    def message_event(self, message):
        kind = "im" if message.channel.startswith("D") else "channel"
        return self.as_json(message) | {"channel": message.channel, "channel_type": kind}

    def reaction_event(self, kind, user, message, name):
        return {
            "type": kind,
            "user": user,
            "reaction": name,
            "item": {"type": "message", "channel": message.channel, "ts": message.ts},
            "item_user": message.user,
            "event_ts": self.new_ts(),
        }
