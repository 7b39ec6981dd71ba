"""Discord's REST API, as far as a bot like this one uses it."""

import json
import time
from dataclasses import dataclass

from aiohttp import web

from tests.fakes import discord_rules as rules
from tests.fakes.discord_rules import ApiError
from tests.fakes.discord_world import ANA, BOT, TEXT_CHANNEL, THREAD, Channel, Message

_CHANNEL = "/channels/{channel_id}"
_MESSAGE = _CHANNEL + "/messages/{message_id}"
_WEBHOOK = "/webhooks/{webhook_id}/{webhook_token}"
_THINKING, _SILENT_ACKNOWLEDGEMENT = 5, 6


@dataclass
class Interaction:
    user: str
    channel: Channel
    original: Message | None  # the button's message, or the first response to a command
    acknowledgement: dict | None = None
    expired: bool = False


@dataclass
class Call:
    request: web.Request
    body: dict | list | None
    files: dict

    def __getitem__(self, parameter):
        return self.request.match_info[parameter]


def _json(payload, status=200, **headers):
    # discord.py does not accept a charset after the type.
    headers["Content-Type"] = "application/json"
    return web.Response(body=json.dumps(payload).encode(), status=status, headers=headers)


async def _read(request):
    if request.content_type != "multipart/form-data":
        return Call(request, await request.json() if request.can_read_body else None, {})
    call = Call(request, None, {})
    async for part in await request.multipart():
        if part.name == "payload_json":
            call.body = json.loads(await part.read())
        else:
            call.files[part.filename] = bytes(await part.read())
    return call


class Api:
    def __init__(self, world, gateway):
        self.world, self.gateway = world, gateway
        self.commands, self.interactions, self.nonces = {}, {}, {}
        self.post_times, self.requests, self.invalid = [], [], []
        self.closed_to_direct_messages = set()
        self.next_post_failure = None  # a response
        self.drops_next_post_reply = False

    def routes(self):
        world = self.world
        table = {
            "GET /users/@me": lambda _: world.user_json(BOT),
            "GET /users/{user_id}": lambda call: world.user_json(call["user_id"]),
            "POST /users/@me/channels": self._open_direct,
            "GET /guilds/{guild_id}/members/{user_id}": lambda c: world.member_json(c["user_id"]),
            "GET /oauth2/applications/@me": self._application,
            "PUT /applications/{application_id}/commands": self._register,
            f"GET {_CHANNEL}": lambda call: world.channel_json(world.channel(call["channel_id"])),
            f"PATCH {_CHANNEL}": self._edit_thread,
            f"GET {_CHANNEL}/messages": self._history,
            f"POST {_CHANNEL}/messages": self._post,
            f"GET {_MESSAGE}": lambda call: world.message_json(self._message(call)),
            f"PATCH {_MESSAGE}": self._edit,
            f"POST {_MESSAGE}/threads": self._start_thread,
            f"GET {_MESSAGE}/reactions/{{emoji_name}}": self._reactors,
            f"PUT {_MESSAGE}/reactions/{{emoji_name}}/@me": self._react,
            "POST /interactions/{interaction_id}/{interaction_token}/callback": self._acknowledge,
            f"POST {_WEBHOOK}": self._follow_up,
            f"GET {_WEBHOOK}/messages/@original": lambda c: world.message_json(self._original(c)),
            f"PATCH {_WEBHOOK}/messages/@original": self._edit_original,
            f"DELETE {_WEBHOOK}/messages/@original": lambda c: world.remove(self._original(c)),
        }
        return [self._route(*name.split(), handle) for name, handle in table.items()]

    def rate_limit_next_post(self, seconds):
        body = {"message": "You are being rate limited.", "retry_after": seconds, "global": False}
        self.next_post_failure = _json(body, 429, Via="1.1 proxy")

    def refuse_next_post(self, status, code):
        self.next_post_failure = _json({"message": "Refused", "code": code}, status)

    async def open_thread(self, message, name):
        thread = Channel(message.id, THREAD, name, message.channel.id)
        self.world.channels[thread.id] = thread
        payload = self.world.channel_json(thread)
        await self.gateway.dispatch("THREAD_CREATE", payload, remember=False)
        return payload

    async def announce(self, message):
        message.channel.archived = False
        place = self.world.whereabouts(message.channel, message.author)
        event = self.world.message_json(message) | place
        await self.gateway.dispatch("MESSAGE_CREATE", event, remember=message.author != BOT)

    async def set_reaction(self, message, user, emoji, present):
        users = message.reactions.setdefault(emoji, set())
        if (user in users) == present:
            return
        users ^= {user}
        event = {"user_id": user, "channel_id": message.channel.id, "message_id": message.id}
        event |= {"emoji": {"id": None, "name": emoji}, "type": 0, "burst": False}
        event |= self.world.whereabouts(message.channel, user if present else "")
        name = "MESSAGE_REACTION_ADD" if present else "MESSAGE_REACTION_REMOVE"
        await self.gateway.dispatch(name, event, remember=user != BOT)

    def _route(self, method, path, handle):
        is_post = handle in (self._post, self._follow_up, self._edit_original)

        async def serve(request):
            self.requests.append((method, path))
            call = await _read(request)
            if is_post and (failure := self.next_post_failure) is not None:
                self.next_post_failure = None
                return failure
            try:
                authorised = request.headers.get("Authorization") == f"Bot {self.gateway.token}"
                if not (authorised or "_token}" in path):
                    raise ApiError(401, 0, "401: Unauthorized")
                if call.body is not None:
                    rules.check_against_spec(method, path, call.body)
                result = handle(call)
                result = await result if hasattr(result, "__await__") else result
            except ApiError as error:
                if error.code in (40005, 50006, 50035):
                    self.invalid.append(f"{method} {path}: {error}")
                return _json({"message": str(error), "code": error.code}, error.status)
            if is_post and self.drops_next_post_reply:
                self.drops_next_post_reply = False
                request.transport.abort()
            return web.Response(status=204) if result is None else _json(result)

        return web.route(method, "/api/v10" + path, serve)

    def _application(self, _):
        named = {"id": BOT, "name": "Landdesk", "description": "", "icon": None, "verify_key": ""}
        owner = self.world.user_json(ANA)
        return named | {"bot_public": False, "bot_require_code_grant": False, "owner": owner}

    def _register(self, call):
        rules.check_commands(call.body)
        self.commands = {
            command["name"]: command | {"id": self.world.new_id(), "application_id": BOT}
            for command in call.body
        }
        return list(self.commands.values())

    def _open_direct(self, call):
        user = self.world.user_json(str(call.body["recipient_id"]))["id"]
        return self.world.channel_json(self.world.direct_channel(user))

    def _message(self, call):
        return self.world.message(call["channel_id"], call["message_id"])

    def _changeable(self, call):
        message = self._message(call)
        if message.channel.archived:
            raise ApiError(400, 50083, "Thread is archived")
        return message

    def _unlocked(self, call):
        channel = self.world.channel(call["channel_id"])
        if channel.locked:
            raise ApiError(403, 160005, "Thread is locked")
        return channel

    def _edit_thread(self, call):
        thread = self._unlocked(call)
        thread.archived = call.body["archived"]
        return self.world.channel_json(thread)

    def _history(self, call):
        channel, query = self.world.channel(call["channel_id"]), call.request.query
        limit, before = int(query.get("limit", 50)), int(query.get("before", 2**64))
        rules.require(1 <= limit <= 100, "limit")
        listed = [
            message
            for message in reversed(self.world.messages.values())
            if message.channel is channel and not message.flags & rules.EPHEMERAL
            if int(query.get("after", 0)) < int(message.id) < before
        ]
        page = listed[-limit:] if "after" in query else listed[:limit]
        return [self.world.message_json(message) for message in page]

    async def _post(self, call):
        channel, body = self._unlocked(call), call.body
        rules.check_message(body, call.files)
        if channel.recipient in self.closed_to_direct_messages:
            raise ApiError(403, 50007, "Cannot send messages to this user")
        if body.get("enforce_nonce") and body["nonce"] in self.nonces:
            return self.world.message_json(self.nonces[body["nonce"]])
        replies_to = str(body.get("message_reference", {}).get("message_id", ""))
        message = self.world.add(channel, BOT, replies_to=replies_to)
        self.world.show(message, body, call.files)
        self.nonces[body.get("nonce")] = message
        self.post_times.append(time.monotonic())
        await self.announce(message)
        return self.world.message_json(message)

    def _edit(self, call):
        message = self._changeable(call)
        if message.author != BOT:
            raise ApiError(403, 50005, "Cannot edit a message authored by another user")
        rules.check_message(call.body, call.files)
        self.world.show(message, call.body, call.files)
        return self.world.message_json(message)

    async def _start_thread(self, call):
        message = self._message(call)
        rules.require(1 <= len(call.body["name"]) <= 100, "thread name")
        if message.channel.type != TEXT_CHANNEL:
            raise ApiError(400, 50024, "Cannot execute action on this channel type")
        if message.id in self.world.channels:
            raise ApiError(400, 160004, "A thread has already been created for this message")
        return await self.open_thread(message, call.body["name"])

    def _reactors(self, call):
        query = call.request.query
        users = sorted(self._message(call).reactions.get(call["emoji_name"], ()))
        later = [user for user in users if int(user) > int(query.get("after", 0))]
        return [self.world.user_json(user) for user in later[: int(query.get("limit", 25))]]

    async def _react(self, call):
        message = self._changeable(call)
        message.seen.offered.add(call["emoji_name"])
        await self.set_reaction(message, BOT, call["emoji_name"], present=True)

    def _acknowledge(self, call):
        interaction = self.interactions.get(call["interaction_token"])
        if not interaction or interaction.expired:
            raise ApiError(404, 10062, "Unknown interaction")
        if interaction.acknowledgement:
            raise ApiError(400, 40060, "Interaction has already been acknowledged.")
        kind = call.body["type"]
        if kind == _THINKING:
            flags = call.body.get("data", {}).get("flags", 0) | rules.LOADING
            interaction.original = self.world.add(interaction.channel, BOT, flags=flags)
        else:
            rules.require(kind == _SILENT_ACKNOWLEDGEMENT and interaction.original, "callback type")
        interaction.acknowledgement = call.body
        return {"interaction": {"id": call["interaction_id"], "type": 2}}

    def _interaction(self, call):
        interaction = self.interactions.get(call["webhook_token"])
        if not interaction or not interaction.acknowledgement:
            raise ApiError(404, 10015, "Unknown Webhook")
        if interaction.expired:
            raise ApiError(401, 50027, "Invalid Webhook Token")
        return interaction

    def _original(self, call):
        message = self._interaction(call).original
        if message.id not in self.world.messages:
            raise ApiError(404, 10008, "Unknown Message")
        return message

    def _edit_original(self, call):
        rules.check_message(call.body, call.files)
        return self._respond(call, self._original(call))

    def _follow_up(self, call):
        channel = self._interaction(call).channel
        rules.check_message(call.body, call.files)
        return self._respond(call, self.world.add(channel, BOT, flags=call.body.get("flags", 0)))

    def _respond(self, call, message):
        only_for = self._interaction(call).user if message.flags & rules.EPHEMERAL else ""
        self.world.show(message, call.body, call.files, only_for)
        return self.world.message_json(message)
