"""Discord's gateway: sessions, heartbeats, dispatches and resumes."""

from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import WSMsgType, web

from tests.fakes.discord_world import BOT, GUILD

HEARTBEAT_MS = 100
_DISPATCH, _HEARTBEAT, _IDENTIFY, _RESUME, _INVALID_SESSION, _HELLO, _ACK = 0, 1, 2, 6, 9, 10, 11
_MESSAGE_CONTENT = 1 << 15
_INTENT_BITS = {  # in a server, in a direct message
    "MESSAGE_CREATE": (9, 12),
    "MESSAGE_REACTION_ADD": (10, 13),
    "MESSAGE_REACTION_REMOVE": (10, 13),
}


@dataclass
class Session:
    id: str
    intents: int
    socket: web.WebSocketResponse | None
    frames: list = field(default_factory=list)

    async def send(self, frame):
        if self.socket is not None:
            with suppress(ConnectionError):
                await self.socket.send_json(frame)

    async def dispatch(self, event, data):
        frame = {"op": _DISPATCH, "t": event, "s": len(self.frames) + 1, "d": data}
        self.frames.append(frame)
        await self.send(frame)
        return frame


class Gateway:
    def __init__(self, world, token):
        self.token = token
        self.allows_message_content = True
        self.session = None
        self._world = world
        self._transports = {}
        self._silent = set()
        self._last = None

    @property
    def connected(self):
        transport = self.session and self._transports.get(self.session.socket)
        return bool(transport and not transport.is_closing())

    async def serve(self, request):
        socket = web.WebSocketResponse(autoclose=False)
        await socket.prepare(request)
        self._transports[socket] = request.transport
        try:
            await socket.send_json({"op": _HELLO, "d": {"heartbeat_interval": HEARTBEAT_MS}})
            async for frame in socket:
                if frame.type is WSMsgType.TEXT and socket not in self._silent:
                    await self._answer(socket, frame.json(), request.url.with_scheme("ws"))
        except ConnectionError:
            pass  # The bot was killed.
        finally:
            del self._transports[socket]
            if self.session and self.session.socket is socket:
                self.session.socket = None
        return socket

    async def dispatch(self, event, data, remember=True):
        if not (session := self.session):
            return
        bits = _INTENT_BITS.get(event)
        if bits and not session.intents & 1 << bits["guild_id" not in data]:
            return
        frame = await session.dispatch(event, data)
        if remember:
            self._last = session, frame

    async def redeliver(self):
        session, frame = self._last
        if session is self.session:
            await session.send(frame)
        else:
            await self.dispatch(frame["t"], frame["d"])

    def go_silent(self):
        self._silent |= set(self._transports)
        if self.session:
            self.session.socket = None

    def drop(self):
        for transport in list(self._transports.values()):
            transport.abort()

    async def _answer(self, socket, frame, url):
        data = frame["d"]
        if frame["op"] == _HEARTBEAT:
            await socket.send_json({"op": _ACK})
        elif data["token"] != self.token:
            await socket.close(code=4004)
        elif frame["op"] == _IDENTIFY:
            await self._identify(socket, data["intents"], url)
        elif frame["op"] == _RESUME:
            await self._resume(socket, data)

    async def _identify(self, socket, intents, url):
        if intents & _MESSAGE_CONTENT and not self.allows_message_content:
            await socket.close(code=4014)
            return
        session = Session(self._world.new_id(), intents, socket)
        ready = {
            "user": self._world.user_json(BOT),
            "guilds": [{"id": GUILD, "unavailable": True}],
            "session_id": session.id,
            "resume_gateway_url": str(url.with_query(None)),
            "application": {"id": BOT, "flags": 0},
        }
        await session.dispatch("READY", ready)
        await session.dispatch("GUILD_CREATE", self._world.guild_json())
        self.session = session

    async def _resume(self, socket, data):
        session = self.session
        if not session or session.id != data["session_id"]:
            await socket.send_json({"op": _INVALID_SESSION, "d": False})
            return
        session.socket = socket
        for frame in session.frames[data["seq"] :]:
            await session.send(frame)
        await session.dispatch("RESUMED", {})
