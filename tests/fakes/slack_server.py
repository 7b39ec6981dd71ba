"""The fake's HTTP side: tokens, scopes, rate limits, response URLs and injected failures."""

import math
import time
from collections import defaultdict
from dataclasses import dataclass

from aiohttp import web

from tests.fakes.slack_api import Methods
from tests.fakes.slack_workspace import SlackError

BOT_TOKEN = "xox" + "b-fake-bot"
APP_TOKEN = "xap" + "p-fake-app"
POST_BURST = 20


@dataclass
class ResponseUrl:
    channel: str
    user: str
    expires: float
    uses_left: int = 5


class Server:
    def __init__(self, workspace, sockets):
        self.methods = Methods(workspace, sockets)
        self.calls = []  # method names, with "response_url" for an answer through one
        self.post_times = []
        self.response_urls = {}
        self.next_answers = {}  # method name -> the response to give once, doing nothing
        self.drop_next_post_reply = False
        self.bot_token, self.revoked = BOT_TOKEN, set()
        self.intercept = lambda request, handler: handler(request)
        self._workspace = workspace
        self._sockets = sockets
        self._busy_until = defaultdict(float)
        app = web.Application(client_max_size=64 * 2**20, middlewares=[self._intercepted])
        app.router.add_route("*", "/api/{method}", self._call)
        app.router.add_post("/respond/{id}", self._respond)
        app.router.add_post("/upload/{id}", self._upload)
        app.router.add_get("/socket", sockets.serve)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)

    async def start(self):
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.methods.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def stop(self):
        self._sockets.drop()
        if self._runner.server:
            await self._runner.cleanup()

    def new_response_url(self, channel, user):
        name = self._workspace.new_id("response")
        self.response_urls[name] = ResponseUrl(channel, user, time.monotonic() + 1800)
        return f"{self.methods.url}/respond/{name}"

    @web.middleware
    async def _intercepted(self, request, handler):
        return await self.intercept(request, handler)

    async def _call(self, request):
        name = request.match_info["method"]
        self.calls.append(name)
        is_json = request.content_type == "application/json"
        arguments = {**request.query, **await (request.json() if is_json else request.post())}
        if name in self.next_answers:
            return self.next_answers.pop(name)
        is_post = name == "chat.postMessage"
        try:
            method = self._authorized(name, request.headers.get("Authorization", ""))
            if is_post and (wait := self._wait_to_post(arguments.get("channel"))):
                return rate_limited(wait)
            answer = {"ok": True, **method(arguments)}
        except SlackError as error:
            return web.json_response(error.answer)
        if is_post:
            self.post_times.append(time.monotonic())
            if self.drop_next_post_reply and request.transport:
                self.drop_next_post_reply = False
                request.transport.abort()
        echoes, self.methods.echoes = self.methods.echoes, []
        await self._sockets.send(self._sockets.envelopes_for(*echoes), wait=False)
        return web.json_response(answer)

    def _authorized(self, name, authorization):
        if name not in self.methods.by_name:
            raise SlackError("unknown_method")
        token = authorization.removeprefix("Bearer").strip()
        if token in self.revoked:
            raise SlackError("token_revoked")
        if token not in (self.bot_token, APP_TOKEN):
            raise SlackError("invalid_auth" if token else "not_authed")
        if (token == APP_TOKEN) != (name == "apps.connections.open"):
            raise SlackError("not_allowed_token_type")
        scope, method = self.methods.by_name[name]
        if scope and scope not in self._workspace.scopes:
            raise SlackError("missing_scope", needed=scope)
        return method

    def _wait_to_post(self, channel):
        """One post a second in each channel, after a burst."""
        now = time.monotonic()
        backlog = max(self._busy_until[channel] - now, 0)
        if backlog > POST_BURST - 1:
            return 1
        self._busy_until[channel] = now + backlog + 1
        return 0

    async def _respond(self, request):
        self.calls.append("response_url")
        url, message = self.response_urls[request.match_info["id"]], await request.json()
        if "response_url" in self.next_answers:
            return self.next_answers.pop("response_url")
        if not url.uses_left or time.monotonic() > url.expires:
            return web.Response(status=404, text="expired_url" if url.uses_left else "used_url")
        if message.get("response_type") == "in_channel" or message.get("replace_original", True):
            return web.Response(status=501, text="the fake only adds ephemeral messages")
        url.uses_left -= 1
        try:
            self.methods.show_privately(url.channel, url.user, message)
        except SlackError as error:
            return web.Response(status=400, text=error.answer["error"])
        return web.Response(text="ok")

    async def _upload(self, request):
        self.methods.uploads[request.match_info["id"]]["content"] = await request.read()
        return web.Response(text="OK")


def rate_limited(seconds):
    headers = {"Retry-After": str(math.ceil(seconds))}
    return web.json_response({"ok": False, "error": "ratelimited"}, status=429, headers=headers)
