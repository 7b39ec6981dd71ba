"""The fake's Web API methods. Each takes the call's arguments and returns the answer's fields."""

import json
import re

from tests.fakes.chat import Seen
from tests.fakes.slack_blocks import read_blocks, read_message
from tests.fakes.slack_workspace import (
    BOT_IDS,
    DIRECT_CHANNELS,
    LANDDESK,
    NAMES,
    REACTION_NAMES,
    TEAM,
    SlackError,
)

_EMOJI = {name: emoji for emoji, name in REACTION_NAMES.items()}
_DIRECT_USERS = {channel: user for user, channel in DIRECT_CHANNELS.items()}


class Methods:
    def __init__(self, workspace, sockets):
        self.url = ""
        self.page_size = 200
        self.uploads = {}
        self.echoes = []  # events that the bot's own calls cause
        self._workspace = workspace
        self._sockets = sockets
        self.by_name = {
            "apps.connections.open": (None, self.open_connection),
            "auth.test": (None, self.whoami),
            "chat.postEphemeral": ("chat:write", self.post_ephemeral),
            "chat.postMessage": ("chat:write", self.post),
            "chat.update": ("chat:write", self.update),
            "conversations.history": ("channels:history", self.history),
            "conversations.open": ("im:write", self.open_direct),
            "conversations.replies": ("channels:history", self.replies),
            "files.completeUploadExternal": ("files:write", self.share_upload),
            "files.getUploadURLExternal": ("files:write", self.start_upload),
            "reactions.add": ("reactions:write", self.add_reaction),
            "reactions.get": ("reactions:read", self.reactions),
            "usergroups.users.list": ("usergroups:read", self.group_members),
            "users.info": ("users:read", self.user),
            "views.publish": (None, self.publish),
        }

    def open_connection(self, _arguments):
        return {"url": f"ws{self.url[4:]}/socket?ticket={self._sockets.new_ticket()}"}

    def whoami(self, _arguments):
        return {"user_id": LANDDESK, "bot_id": BOT_IDS[LANDDESK], "team_id": TEAM}

    def post(self, arguments):
        channel, thread = self._channel(arguments), arguments.get("thread_ts", "")
        reading = read_message(arguments)
        if thread:
            parent = self._workspace.find(channel, thread, "thread_not_found")
            thread = parent.thread or parent.ts
        message = self._workspace.add(channel, LANDDESK, thread, **_stored(arguments))
        message.seen = Seen(message.ts, channel, "", thread, _DIRECT_USERS.get(channel, ""))
        self._workspace.seen.append(self._show(message.seen, reading))
        self.echoes.append(self._workspace.message_event(message))
        return {"channel": channel, "ts": message.ts}

    def update(self, arguments):
        message = self._workspace.find(self._channel(arguments), arguments.get("ts"))
        if not message.seen:
            raise SlackError("cant_update_message")
        self._show(message.seen, read_message(arguments)).edits += 1
        message.fields |= _stored(arguments)
        changed = {"subtype": "message_changed", "message": self._workspace.as_json(message)}
        self.echoes.append(self._workspace.message_event(message) | changed)
        return {"channel": message.channel, "ts": message.ts}

    def post_ephemeral(self, arguments):
        channel = self._channel(arguments)
        if arguments.get("user") not in NAMES:
            raise SlackError("user_not_in_channel")
        return {"message_ts": self.show_privately(channel, arguments["user"], arguments)}

    def show_privately(self, channel, user, arguments):
        thread = arguments.get("thread_ts", "")
        seen = Seen(self._workspace.new_ts(), channel, "", thread, user)
        self._show(seen, read_message(arguments))
        # In a thread that nobody has started, it is accepted and never shown.
        if not thread or self._workspace.replies(channel, thread):
            self._workspace.seen.append(seen)
        return seen.id

    def publish(self, arguments):
        user, view = arguments["user_id"], arguments["view"]
        if user not in NAMES or view["type"] != "home":
            raise SlackError("invalid_arguments")
        reading = read_blocks(view["blocks"], 100)
        earlier = self._workspace.homes.get(user)
        seen = Seen(f"V{user}", "", "", only_for=user, edits=earlier.edits + 1 if earlier else 0)
        self._workspace.homes[user] = self._show(seen, reading)
        return {"view": {"id": seen.id}}

    def history(self, arguments):
        top_level = self._workspace.replies(self._channel(arguments), "")
        return self._page(_since(top_level, arguments)[::-1], arguments)

    def replies(self, arguments):
        channel = self._channel(arguments)
        parent = self._workspace.find(channel, arguments.get("ts"), "thread_not_found")
        replies = self._workspace.replies(channel, parent.ts)
        return self._page([parent, *_since(replies, arguments)], arguments)

    def open_direct(self, arguments):
        if arguments["users"] not in NAMES:
            raise SlackError("user_not_found")
        if arguments["users"] in BOT_IDS:
            raise SlackError("cannot_dm_bot")
        return {"channel": {"id": DIRECT_CHANNELS[arguments["users"]]}}

    def start_upload(self, arguments):
        if int(arguments["length"]) < 1:
            raise SlackError("invalid_arguments")
        file_id = self._workspace.new_id("F")
        self.uploads[file_id] = {"name": arguments["filename"]}
        return {"file_id": file_id, "upload_url": f"{self.url}/upload/{file_id}"}

    def share_upload(self, arguments):
        """A file is a message of its own, but tests see it on the bot's message before it."""
        channel, thread = self._channel(arguments, "channel_id"), arguments.get("thread_ts")
        [wanted] = json.loads(arguments["files"])
        upload = self.uploads.pop(wanted["id"], {})
        if "content" not in upload:
            raise SlackError("file_not_found")
        earlier = [seen for seen in self._workspace.seen if seen.channel == channel]
        if thread:
            parent = self._workspace.find(channel, thread, "thread_not_found")
            earlier = [
                m.seen for m in (parent, *self._workspace.replies(channel, thread)) if m.seen
            ]
        earlier[-1].keep_file(upload["name"], upload["content"])
        file = {**wanted, "name": upload["name"], "size": len(upload["content"])}
        message = self._workspace.add(channel, LANDDESK, thread, text="", files=[file])
        self.echoes.append(self._workspace.message_event(message) | {"subtype": "file_share"})
        return {"files": [file]}

    def add_reaction(self, arguments):
        message = self._workspace.find(self._channel(arguments), arguments.get("timestamp"))
        if (name := arguments["name"]) not in _EMOJI:
            raise SlackError("invalid_name")
        if LANDDESK in message.reactions.setdefault(name, []):
            raise SlackError("already_reacted")
        message.reactions[name].append(LANDDESK)
        if message.seen:
            message.seen.offered.add(_EMOJI[name])
        added = self._workspace.reaction_event("reaction_added", LANDDESK, message, name)
        self.echoes.append(added)
        return {}

    def reactions(self, arguments):
        message = self._workspace.find(self._channel(arguments), arguments.get("timestamp"))
        return {"type": "message", "message": self._workspace.as_json(message)}

    def group_members(self, arguments):
        if arguments["usergroup"] not in self._workspace.groups:
            raise SlackError("no_such_subteam")
        return {"users": self._workspace.groups[arguments["usergroup"]]}

    def user(self, arguments):
        if (user := arguments["user"]) not in NAMES:
            raise SlackError("user_not_found")
        profile = {"display_name": "", "real_name": NAMES[user]}
        return {"user": {"id": user, "is_bot": user in BOT_IDS, "profile": profile}}

    def _channel(self, arguments, name="channel"):
        self._workspace.require_joined(arguments.get(name))
        return arguments[name]

    def _show(self, seen, reading):
        seen.text = reading.text
        seen.buttons = [button["text"]["text"] for button in reading.buttons]
        seen.pinged |= reading.pinged
        self._workspace.buttons[seen.id] = reading.buttons
        return seen

    def _page(self, messages, arguments):
        start = int(arguments.get("cursor", 0))
        end = start + min(int(arguments.get("limit", 100)), self.page_size)
        with_metadata = arguments.get("include_all_metadata") in ("1", "true")
        return {
            "messages": [self._workspace.as_json(m, with_metadata) for m in messages[start:end]],
            "has_more": end < len(messages),
            "response_metadata": {"next_cursor": str(end) if end < len(messages) else ""},
        }


def _since(messages, arguments):
    return [m for m in messages if float(m.ts) > float(arguments.get("oldest", 0))]


def _stored(arguments):
    fields = {name: arguments[name] for name in ("text", "blocks") if name in arguments}
    # Slack drops metadata whose type it does not like, with only a warning.
    if re.fullmatch(r"\w+", arguments.get("metadata", {}).get("event_type", "")):
        fields["metadata"] = arguments["metadata"]
    return fields
