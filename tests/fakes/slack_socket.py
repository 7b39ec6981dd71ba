"""The server's end of Socket Mode."""

import asyncio
import contextlib
from dataclasses import dataclass, field

from aiohttp import WSMsgType, web

from tests.fakes.chat import eventually
from tests.fakes.slack_workspace import MANIFEST, TEAM

_SUBSCRIPTIONS = MANIFEST["settings"]["event_subscriptions"]["bot_events"]
_MESSAGE_SUBSCRIPTIONS = {"im": "message.im", "channel": "message.channels"}


@dataclass(eq=False)
class Link:
    socket: web.WebSocketResponse
    transport: asyncio.Transport
    silent: bool = False
    answered: set[str] = field(default_factory=set)  # acknowledged envelopes and returned pings


class Sockets:
    def __init__(self, workspace):
        self.ack_seconds = 3
        self.unacknowledged = {}  # envelope id -> payload
        self._workspace = workspace
        self._tickets = set()
        self._links = []

    @property
    def connected(self):
        return self._newest() is not None

    def new_ticket(self):
        self._tickets.add(ticket := self._workspace.new_id("ticket"))
        return ticket

    async def serve(self, request):
        if request.query.get("ticket") not in self._tickets:
            raise web.HTTPUnauthorized
        self._tickets.remove(request.query["ticket"])
        socket = web.WebSocketResponse(autoping=False)
        await socket.prepare(request)
        link = Link(socket, request.transport)
        self._links.append(link)
        try:
            with contextlib.suppress(ConnectionError):
                await socket.send_json({"type": "hello", "num_connections": len(self._links)})
                async for frame in socket:
                    await self._on_frame(link, frame)
        finally:
            self._links.remove(link)
        return socket

    async def connection(self):
        """A returned ping tells a live bot from the socket of one that was just killed."""
        async with asyncio.timeout(20):
            while True:
                link = await eventually(self._newest)
                ping = self._workspace.new_id("ping")
                with contextlib.suppress(ConnectionError):
                    await link.socket.ping(ping.encode())
                if await self._answers(link, {ping}, 20):
                    return

    def envelopes_for(self, *events):
        """Those that the manifest subscribes to, from conversations that the bot is in."""
        envelopes = []
        for event in events:
            name = _MESSAGE_SUBSCRIPTIONS.get(event.get("channel_type"), event["type"])
            channel = event.get("item", event)["channel"]
            if name in _SUBSCRIPTIONS and channel in self._workspace.joined:
                payload = {"type": "event_callback", "team_id": TEAM, "event": event}
                payload["event_id"] = self._workspace.new_id("Ev")
                envelopes.append({"type": "events_api", "payload": payload})
        return envelopes

    async def send(self, envelopes, wait=True):
        """Whether all were acknowledged in time. With no open socket they are lost."""
        if not (link := self._newest()):
            return False
        sent = {self._workspace.new_id("envelope"): envelope for envelope in envelopes}
        with contextlib.suppress(ConnectionError):
            for envelope_id, envelope in sent.items():
                self.unacknowledged[envelope_id] = envelope["payload"]
                await link.socket.send_json({"envelope_id": envelope_id, **envelope})
        return wait and await self._answers(link, set(sent), self.ack_seconds)

    async def ask_to_reconnect(self):
        await self._newest().socket.send_json({"type": "disconnect", "reason": "refresh_requested"})

    def go_silent(self):
        for link in self._links:
            link.silent = True
            link.transport.pause_reading()

    def drop(self):
        for link in self._links:
            link.transport.abort()

    def _newest(self):
        return next((link for link in reversed(self._links) if self._is_live(link)), None)

    def _is_live(self, link):
        return link in self._links and not link.silent and not link.transport.is_closing()

    async def _answers(self, link, ids, seconds):
        with contextlib.suppress(TimeoutError):
            await eventually(lambda: ids <= link.answered or not self._is_live(link), seconds)
        return ids <= link.answered

    async def _on_frame(self, link, frame):
        if frame.type == WSMsgType.PING and not link.silent:
            await link.socket.pong(frame.data)
        elif frame.type == WSMsgType.PONG:
            link.answered.add(frame.data.decode())
        elif frame.type == WSMsgType.TEXT:
            envelope_id = frame.json()["envelope_id"]
            link.answered.add(envelope_id)
            self.unacknowledged.pop(envelope_id, None)
