"""One Discord server's people, channels and messages, and their JSON."""

import re
import time
from dataclasses import dataclass, field
from itertools import count

from tests.fakes import discord_rules as rules
from tests.fakes.chat import Seen
from tests.fakes.discord_rules import ApiError

GUILD, BOT, BOT_ROLE, GROUP, CHANNEL, OTHER_CHANNEL, ANA, BEN, CY, ROBOT = (
    str(700_000_000_000_000_000 + number) for number in range(10)
)
USERS = {BOT: "Landdesk", ANA: "Ana", BEN: "Ben", CY: "Cy", ROBOT: "Robot"}
ROLES = {GUILD: "@everyone", BOT_ROLE: "Landdesk", GROUP: "reviewers"}
TEXT_CHANNEL, DIRECT, THREAD = 0, 1, 11
_LONG_AGO = "2020-01-01T00:00:00+00:00"
_DISCORD_EPOCH_MS = 1_420_070_400_000


@dataclass
class Channel:
    id: str
    type: int = TEXT_CHANNEL
    name: str = "channel"
    parent: str = ""
    recipient: str = ""
    archived: bool = False
    locked: bool = False


@dataclass
class Message:
    id: str
    channel: Channel
    author: str
    content: str = ""
    replies_to: str = ""
    components: list = field(default_factory=list)
    flags: int = 0
    reactions: dict = field(default_factory=dict)  # emoji -> users
    seen: Seen | None = None


class World:
    def __init__(self):
        self.channels = {one: Channel(one) for one in (CHANNEL, OTHER_CHANNEL)}
        self.messages = {}
        self.roles_of = {user: [] for user in USERS} | {BEN: [GROUP], BOT: [BOT_ROLE]}
        self.seen = []
        self._serial = count()

    def new_id(self):
        milliseconds = int(time.time() * 1000) - _DISCORD_EPOCH_MS
        return str((milliseconds << 22) + next(self._serial))

    def channel(self, channel):
        if channel not in self.channels:
            raise ApiError(404, 10003, "Unknown Channel")
        return self.channels[channel]

    def message(self, channel, message):
        found = self.messages.get(message)
        holder = self.channel(channel)
        if not found or found.channel is not holder or found.flags & rules.EPHEMERAL:
            raise ApiError(404, 10008, "Unknown Message")
        return found

    def direct_channel(self, user):
        channel = str(int(user) + 1000)
        return self.channels.setdefault(channel, Channel(channel, DIRECT, recipient=user))

    def add(self, channel, author, **fields):
        message = Message(self.new_id(), channel, author, **fields)
        self.messages[message.id] = message
        return message

    def show(self, message, body, files, only_for=""):
        """Fills one of the bot's messages from a post or an edit."""
        message.content = body.get("content") or ""
        message.components = body.get("components") or []
        message.flags = message.flags & rules.EPHEMERAL | body.get("flags", 0)
        for number, component in enumerate(rules.flattened(message.components), 1):
            component.setdefault("id", number)
        texts = [text["content"] for text in rules.of_type(message.components, rules.TEXT)]
        markdown = "\n".join(filter(None, [message.content, *texts]))
        if seen := message.seen:
            seen.edits += 1
        else:
            channel = message.channel
            seen = message.seen = Seen(message.id, channel.parent or channel.id, "")
            seen.thread = channel.id if channel.type == THREAD else message.replies_to
            seen.only_for = only_for or channel.recipient
            seen.pinged = rules.pinged(markdown, body.get("allowed_mentions"))
            self.seen.append(seen)
        seen.text = rules.as_read(markdown, USERS | ROLES)
        seen.buttons = [one["label"] for one in rules.of_type(message.components, rules.BUTTON)]
        # In a layout, an attachment shows only through a file component or a gallery.
        seen.files, seen.images = {}, {}
        for url in rules.media(message.components):
            name = url.removeprefix("attachment://")
            seen.keep_file(name, files[name])

    def remove(self, message):
        del self.messages[message.id]
        if message.seen:
            self.seen.remove(message.seen)

    def user_json(self, user):
        if user not in USERS:
            raise ApiError(404, 10013, "Unknown User")
        return {
            "id": user,
            "username": USERS[user].lower(),
            "global_name": USERS[user],
            "discriminator": "0",
            "avatar": None,
            "bot": user in (BOT, ROBOT),
        }

    def member_json(self, user):
        if user not in self.roles_of:
            raise ApiError(404, 10007, "Unknown Member")
        roles = self.roles_of[user]
        return {"user": self.user_json(user), "roles": roles, "joined_at": _LONG_AGO, "flags": 0}

    def whereabouts(self, channel, user=""):
        """The fields that an event has in a server and lacks in a direct message."""
        if channel.type == DIRECT:
            return {}
        return {"guild_id": GUILD} | ({"member": self.member_json(user)} if user else {})

    def channel_json(self, channel):
        common = {"id": channel.id, "type": channel.type}
        if channel.type == DIRECT:
            return common | {"recipients": [self.user_json(channel.recipient)]}
        common |= {"guild_id": GUILD, "name": channel.name}
        if channel.type == TEXT_CHANNEL:
            return common | {"position": 0, "permission_overwrites": []}
        metadata = {
            "archived": channel.archived,
            "locked": channel.locked,
            "auto_archive_duration": 10080,
            "archive_timestamp": _LONG_AGO,
        }
        counts = {"message_count": 0, "member_count": 1}
        thread = {"parent_id": channel.parent, "owner_id": BOT, "thread_metadata": metadata}
        return common | counts | thread

    def guild_json(self):
        def role(one):
            tags = {"tags": {"bot_id": BOT}} if one == BOT_ROLE else {}
            return {"id": one, "name": ROLES[one], "permissions": "0", **tags}

        def channels(kind):
            active = (one for one in self.channels.values() if not one.archived)
            return [self.channel_json(one) for one in active if one.type == kind]

        return {
            "id": GUILD,
            "name": "Shop",
            "unavailable": False,
            "member_count": len(USERS),
            "roles": [role(one) for one in ROLES],
            "members": [self.member_json(BOT)],
            "channels": channels(TEXT_CHANNEL),
            "threads": channels(THREAD),
        }

    def message_json(self, message):
        mentioned = re.findall(r"<@!?(\d+)>", message.content)
        payload = {
            "id": message.id,
            "channel_id": message.channel.id,
            "author": self.user_json(message.author),
            "content": message.content,
            "type": 19 if message.replies_to else 0,
            "flags": message.flags | (rules.HAS_THREAD if message.id in self.channels else 0),
            "components": message.components,
            "mention_roles": re.findall(r"<@&(\d+)>", message.content),
            "reactions": [
                {
                    "emoji": {"id": None, "name": emoji},
                    "count": len(users),
                    "count_details": {"normal": len(users), "burst": 0},
                    "me": BOT in users,
                }
                for emoji, users in message.reactions.items()
                if users
            ],
        }
        if message.replies_to:
            reference = {"message_id": message.replies_to, "channel_id": message.channel.id}
            payload["message_reference"] = reference
            mentioned.append(self.messages[message.replies_to].author)
        payload["mentions"] = [self.user_json(user) for user in mentioned if user in USERS]
        return payload
