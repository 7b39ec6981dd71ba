"""A loopback Discord for the unmodified discord.py, and the people in it."""

from aiohttp import web

from tests.fakes import discord_rules as rules
from tests.fakes import discord_world as ids
from tests.fakes.chat import eventually
from tests.fakes.discord_api import Api, Interaction
from tests.fakes.discord_gateway import Gateway
from tests.fakes.discord_world import World

_COMMAND, _BUTTON_PRESS = 2, 3
_OPTION_TYPES = {str: 3, bool: 5}


class FakeDiscord:
    """A Chat. Wherever it takes a message, a Seen or an id will do."""

    name = "discord"
    channel, other_channel = ids.CHANNEL, ids.OTHER_CHANNEL
    ana, ben, cy, robot = ids.ANA, ids.BEN, ids.CY, ids.ROBOT
    group = ids.GROUP
    token = "fake-" + "discord-" + "token"

    def __init__(self):
        self.world = World()
        self.gateway = Gateway(self.world, self.token)
        self.api = Api(self.world, self.gateway)
        self.seen = self.world.seen
        self.post_times = self.api.post_times  # time.monotonic() of each lasting post
        self.invalid = self.api.invalid  # requests that broke a limit or the schema
        self.env = {}
        self._intercept = lambda request, handler: handler(request)

    async def start(self):
        app = web.Application(client_max_size=32 * 1024 * 1024, middlewares=[self._intercepted])
        app.add_routes([web.get("/gateway", self.gateway.serve), *self.api.routes()])
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.env = {"DISCORD_BOT_TOKEN": self.token, "FAKE_DISCORD_URL": self.url}

    async def stop(self):
        self.gateway.drop()
        await self._runner.cleanup()

    async def connection(self):
        await eventually(lambda: self.gateway.connected)

    async def command(self, user, text, channel=None):
        return await self.slash(user, "land", channel, **({"words": text} if text else {}))

    async def slash(self, user, name, channel=None, /, **options):
        """Only what Discord's own form would let a person send. `channel` may be a thread."""
        command = self.api.commands[name]
        offered = {option["name"]: option for option in command["options"]}
        assert {key for key, option in offered.items() if option["required"]} <= set(options)
        given = []
        for key, value in options.items():
            assert offered[key]["type"] == _OPTION_TYPES[type(value)]
            choices = [choice["value"] for choice in offered[key].get("choices", ())]
            assert not choices or value in choices
            given.append({"name": key, "type": offered[key]["type"], "value": value})
        data = {"id": command["id"], "name": name, "type": 1, "options": given}
        return await self._interact(user, self.world.channel(channel or self.channel), data)

    async def say(self, user, text, channel=None):
        return await self._write(user, self.world.channel(channel or self.channel), text)

    async def mention(self, user, text, channel=None, thread=None):
        text = f"<@{ids.BOT}> {text}"
        return await (self.reply(user, thread, text) if thread else self.say(user, text, channel))

    async def direct(self, user, text):
        return await self._write(user, self.world.direct_channel(user), text)

    async def reply(self, user, message, text):
        """In the message's thread, which the person opens if the bot has not."""
        thread = _id(message)
        if thread not in self.world.channels:
            target = self._message(message)
            if target.channel.type != ids.TEXT_CHANNEL:
                return await self.reply_natively(user, message, text)
            await self.api.open_thread(target, "Thread")
        return await self.say(user, text, thread)

    async def reply_to_person(self, user, message, other, text):
        return await self.reply(user, message, f"<@{other}> {text}")

    async def reply_natively(self, user, message, text):
        """With Discord's Reply, which stays in the channel."""
        target = self._message(message)
        return await self._write(user, target.channel, text, target.id)

    async def react(self, user, message, emoji):
        await self.api.set_reaction(self._message(message), user, emoji, present=True)

    async def unreact(self, user, message, emoji):
        await self.api.set_reaction(self._message(message), user, emoji, present=False)

    async def click(self, user, message, label, occurrence=0):
        await eventually(lambda: label in message.buttons)  # An edit may still be on its way.
        holder = self._message(message)
        buttons = rules.of_type(holder.components, rules.BUTTON)
        button = [one for one in buttons if one["label"] == label][occurrence]
        data = {"custom_id": button["custom_id"], "component_type": rules.BUTTON}
        return await self._interact(user, holder.channel, data, holder)

    async def delete(self, message):
        self.world.remove(self._message(message))

    async def redeliver(self):
        await self.gateway.redeliver()

    def drop_next_post_reply(self):
        self.api.drops_next_post_reply = True

    def rate_limit_next_post(self, seconds):
        self.api.rate_limit_next_post(seconds)

    def go_silent(self):
        self.gateway.go_silent()

    def forget_nonces(self):
        """As Discord does after a few minutes."""
        self.api.nonces.clear()

    def thread_of(self, message):
        return self.world.channels.get(_id(message))

    @property
    def connected(self):
        return self.gateway.connected

    def drop(self):
        self.gateway.drop()

    def intercept(self, middleware):
        self._intercept = middleware

    def revoke_token(self):
        """The next bot gets a new one."""
        self.gateway.token = self.env["DISCORD_BOT_TOKEN"] = self.token + self.world.new_id()
        self.drop()

    def replace_channel(self):
        """Deletes the project's channel with its threads, and makes another."""
        channels = self.world.channels
        for gone in [one for one in channels.values() if self.channel in (one.id, one.parent)]:
            del channels[gone.id]
        self.channel = self.world.new_id()
        channels[self.channel] = ids.Channel(self.channel)

    async def delete_thread(self, message):
        self.world.channels.pop(_id(message), None)
        await self.delete(message)

    @web.middleware
    async def _intercepted(self, request, handler):
        return await self._intercept(request, handler)

    def _message(self, message):
        return self.world.messages[_id(message)]

    async def _write(self, user, channel, text, replies_to=""):
        message = self.world.add(channel, user, content=text, replies_to=replies_to)
        await self.api.announce(message)
        return message.id

    async def _interact(self, user, channel, data, holder=None):
        identifier = self.world.new_id()
        token = "interaction-" + identifier
        interaction = self.api.interactions[token] = Interaction(user, channel, holder)
        event = {
            "id": identifier,
            "application_id": ids.BOT,
            "type": _BUTTON_PRESS if holder else _COMMAND,
            "token": token,
            "version": 1,
            "channel": self.world.channel_json(channel),
            "data": data,
            "attachment_size_limit": 10 * 1024 * 1024,
            **(self.world.whereabouts(channel, user) or {"user": self.world.user_json(user)}),
            **({"message": self.world.message_json(holder)} if holder else {}),
        }
        await self.gateway.dispatch("INTERACTION_CREATE", event)
        return interaction


def _id(message):
    return getattr(message, "id", message)
