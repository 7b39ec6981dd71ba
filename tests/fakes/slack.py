"""A loopback Slack for the unmodified client, and what people can do in it.

An action returns once the bot has acknowledged it (True), or when it is lost or late (False).
"""

from tests.fakes import slack_workspace as ids
from tests.fakes.chat import Seen, eventually
from tests.fakes.slack_blocks import as_sent
from tests.fakes.slack_server import APP_TOKEN, BOT_TOKEN, Server, rate_limited
from tests.fakes.slack_socket import Sockets


class FakeSlack:
    name = "slack"
    channel, other_channel = ids.CHANNEL, ids.OTHER_CHANNEL
    unjoined_channel = ids.UNJOINED_CHANNEL
    ana, ben, cy, robot, group = ids.ANA, ids.BEN, ids.CY, ids.ROBOT, ids.GROUP

    def __init__(self):
        self.workspace = ids.Workspace()
        self.sockets = Sockets(self.workspace)
        self.server = Server(self.workspace, self.sockets)
        self.env = {}
        self.seen = self.workspace.seen
        self.homes = self.workspace.homes
        self.post_times = self.server.post_times  # time.monotonic() of each accepted post
        self._last_envelopes = []

    async def start(self):
        await self.server.start()
        self.env |= {
            "SLACK_BOT_TOKEN": BOT_TOKEN,
            "SLACK_APP_TOKEN": APP_TOKEN,
            "SLACK_API_URL": f"{self.server.methods.url}/api/",
            # Slack's client ignores NO_PROXY, and would send loopback traffic to a proxy.
            **dict.fromkeys(("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"), ""),
        }

    async def stop(self):
        await self.server.stop()

    async def connection(self):
        await self.sockets.connection()

    async def command(self, user, text, channel=None, name="/land"):
        assert name in [one["command"] for one in ids.MANIFEST["features"]["slash_commands"]]
        channel = channel or self.channel
        payload = {
            "command": name,
            "text": as_sent(text),
            "team_id": ids.TEAM,
            "user_id": user,
            "channel_id": channel,
            "trigger_id": self.workspace.new_id("trigger"),
            "response_url": self.server.new_response_url(channel, user),
        }
        return await self._send([{"type": "slash_commands", "payload": payload}])

    async def mention(self, user, text, channel=None, thread=None):
        """`thread` is a Seen or a message's id."""
        if isinstance(thread, Seen):
            channel, thread = thread.channel, thread.thread or thread.id
        text = f"<@{ids.LANDDESK}> {as_sent(text)}"
        return await self._write(user, text, channel or self.channel, thread)

    async def direct(self, user, text):
        return await self._write(user, as_sent(text), ids.DIRECT_CHANNELS[user], "")

    async def reply(self, user, message, text):
        return await self._write(user, as_sent(text), message.channel, message.thread or message.id)

    async def reply_to_person(self, user, message, other, text):
        return await self._write(user, f"<@{other}> {as_sent(text)}", message.channel, message.id)

    async def react(self, user, message, emoji):
        stored, name = self.workspace.find(message.channel, message.id), ids.REACTION_NAMES[emoji]
        if user in stored.reactions.setdefault(name, []):
            return False
        stored.reactions[name].append(user)
        return await self._emit(self.workspace.reaction_event("reaction_added", user, stored, name))

    async def unreact(self, user, message, emoji):
        stored, name = self.workspace.find(message.channel, message.id), ids.REACTION_NAMES[emoji]
        stored.reactions[name].remove(user)
        removed = self.workspace.reaction_event("reaction_removed", user, stored, name)
        return await self._emit(removed)

    async def click(self, user, message, label):
        """Presses the first button with that label, on a message or an App Home, once shown."""
        await eventually(lambda: label in message.buttons)
        buttons = self.workspace.buttons[message.id]
        labels = [button["text"]["text"] for button in buttons]
        payload = {
            "type": "block_actions",
            "team": {"id": ids.TEAM},
            "user": {"id": user, "team_id": ids.TEAM},
            "trigger_id": self.workspace.new_id("trigger"),
            "actions": [buttons[labels.index(label)]],
            "container": {"type": "view", "view_id": message.id},
        }
        if message.channel:
            payload["response_url"] = self.server.new_response_url(message.channel, user)
            payload["channel"] = {"id": message.channel}
            payload["container"] = {
                "type": "message",
                "channel_id": message.channel,
                "message_ts": message.id,
                "is_ephemeral": all(m.ts != message.id for m in self.workspace.messages),
            } | ({"thread_ts": message.thread} if message.thread else {})
        return await self._send([{"type": "interactive", "payload": payload}])

    async def open_home(self, user):
        place = {"channel": ids.DIRECT_CHANNELS[user], "tab": "home"}
        return await self._emit({"type": "app_home_opened", "user": user, **place})

    async def delete(self, message):
        self.workspace.delete(self.workspace.find(message.channel, message.id))
        deleted = {"type": "message", "subtype": "message_deleted", "deleted_ts": message.id}
        return await self._emit(deleted | {"channel": message.channel, "channel_type": "channel"})

    async def redeliver(self):
        """Sends the last thing a person did again, even if it was lost the first time."""
        retry = {"retry_attempt": 1, "retry_reason": "timeout"}
        return await self.sockets.send([envelope | retry for envelope in self._last_envelopes])

    def drop_next_post_reply(self):
        self.server.drop_next_post_reply = True

    def rate_limit_next_post(self, seconds):
        """Slack's Retry-After is in whole seconds, so this rounds up."""
        self.server.next_answers["chat.postMessage"] = rate_limited(seconds)

    def go_silent(self):
        self.sockets.go_silent()

    @property
    def connected(self):
        return self.sockets.connected

    def drop(self):
        self.sockets.drop()

    def intercept(self, middleware):
        self.server.intercept = middleware

    def revoke_token(self):
        """The next bot gets a new one."""
        self.server.revoked.add(self.server.bot_token)
        self.server.bot_token = self.env["SLACK_BOT_TOKEN"] = self.workspace.new_id(BOT_TOKEN)

    def replace_channel(self):
        """Deletes the project's channel, and makes another."""
        self.workspace.joined.remove(self.channel)
        self.workspace.deleted_channels.add(self.channel)
        self.channel = self.workspace.new_id("C")
        self.workspace.joined.add(self.channel)

    async def delete_thread(self, message):
        for reply in self.workspace.replies(message.channel, message.id):
            self.workspace.delete(reply)
        await self.delete(message)

    async def _write(self, user, text, channel, thread):
        event = self.workspace.message_event(self.workspace.add(channel, user, thread, text=text))
        if f"<@{ids.LANDDESK}>" not in text or event["channel_type"] == "im":
            return await self._emit(event)
        mention = {name: value for name, value in event.items() if name != "channel_type"}
        return await self._emit(event, mention | {"type": "app_mention"})

    async def _emit(self, *events):
        return await self._send(self.sockets.envelopes_for(*events))

    async def _send(self, envelopes):
        self._last_envelopes = envelopes
        return await self.sockets.send(envelopes)
