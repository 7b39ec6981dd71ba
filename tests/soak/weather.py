"""Stands between the bot and the three servers, to count requests, spoil them, and time kills."""

from collections import Counter
from functools import partial

from aiohttp import web

from tests.fakes.slack_server import rate_limited
from tests.forges.loopback import Answer

SPOILS = ("429", "500", "500 after doing it")


class Weather:
    def __init__(self, stage, dice):
        self._stage, self._dice = stage, dice
        self.stormy = False
        self.requests, self.spoiled = Counter(), Counter()
        for chat in stage.chats:
            chat.intercept(partial(self._chat_request, chat))
        stage.forge.answer = partial(self._forge_request, stage.forge.answer)

    def _spoil(self, server):
        self.requests[server] += 1
        if not self.stormy or self._dice.random() < 0.6:
            return None
        spoil = min(SPOILS, key=lambda spoil: self.spoiled[server, spoil])
        self.spoiled[server, spoil] += 1
        return spoil

    async def _chat_request(self, chat, request, handler):
        if request.headers.get("Upgrade"):
            return await handler(request)
        spoil = self._spoil(chat.name)
        if spoil == "429":
            return rate_limited(1) if chat.name == "slack" else _discords_limit()
        if spoil != "500":
            posts = len(chat.post_times)
            try:
                response = await handler(request)
            except ConnectionError:  # The bot was killed halfway through its request.
                return web.Response(status=400)
            if len(chat.post_times) > posts:
                self._stage.moment("a send")
        return web.Response(status=500, text="Server Error") if spoil else response

    def _forge_request(self, answer, request):
        spoil = self._spoil("github")
        if spoil == "429":
            return Answer({"message": "Too many requests"}, 429, {"Retry-After": 1})
        if spoil != "500":
            response = answer(request)
            if request.method == "POST" and request.path.endswith("/pulls"):
                self._stage.moment("publishing")
        return Answer(b"Server Error", 500) if spoil else response


def _discords_limit():
    body = b'{"message": "You are being rate limited.", "retry_after": 0.3, "global": false}'
    headers = {"Content-Type": "application/json", "Via": "1.1 proxy"}
    return web.Response(body=body, status=429, headers=headers)
