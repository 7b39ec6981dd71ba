import asyncio
import contextlib

import pytest

from handlers.cards.card import Button, Card, line
from handlers.delivery.surface import Address
from handlers.slack.surface import SlackSurface
from tests.fakes.slack import FakeSlack


class Recorder:
    def __init__(self):
        self.received = []
        self.connections = []
        self.failure = None
        self.may_return = asyncio.Event()
        self.may_return.set()

    async def receive(self, inbound):
        self.received.append(inbound)
        if self.failure:
            raise self.failure
        await self.may_return.wait()

    def lost(self):
        pass

    def connected(self, surface):
        self.connections.append(surface)


@pytest.fixture
async def slack(monkeypatch):
    fake = FakeSlack()
    await fake.start()
    for name, value in fake.env.items():
        monkeypatch.setenv(name, value)
    yield fake
    await fake.stop()


@pytest.fixture
def new_surface(slack):
    def build(**changes):
        names = ("bot_token", "app_token", "api_url")
        settings = {name: slack.env[f"SLACK_{name.upper()}"] for name in names}
        return SlackSurface(**settings | changes)

    return build


@pytest.fixture
def surface(new_surface):
    return new_surface()


@pytest.fixture
def running(slack):
    @contextlib.asynccontextmanager
    async def run(surface):
        recorder = Recorder()
        task = asyncio.create_task(surface.run(recorder))
        try:
            await slack.connection()
            yield recorder
        finally:
            task.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await task

    return run


@pytest.fixture
async def listener(running, surface):
    async with running(surface) as recorder:
        yield recorder


@pytest.fixture
def channel(slack):
    return Address("slack", slack.channel)


@pytest.fixture
def show(slack, surface, channel):
    """Posts and completes a card, and returns what a person sees."""

    async def post(card, to=channel):
        before = len(slack.seen)
        await surface.complete(to, await surface.post(to, card, "shown"), card)
        return slack.seen[before]

    return post


@pytest.fixture
async def finding(show):
    buttons = (Button("Real", "verdict F1 real"),)
    return await show(Card("F1", (line("SQL injection?"),), buttons, invites_verdict=True))
