"""The real inbox, commands and SDK in one process. The model is scripted: this proves plumbing."""

import asyncio
from dataclasses import replace
from itertools import count

import pytest

from bot.config.file import load
from bot.desk.lookout import Lookout
from bot.journal.cache import Cache
from bot.journal.database import Journal
from handlers.cli.setup import Setup
from handlers.delivery.access import Access
from handlers.delivery.intake import Intake
from handlers.delivery.outbox import Outbox
from handlers.delivery.surface import Identity, Inbound
from tests.conformance.team import toml
from tests.fakes.model import ModelServer
from tests.tasks.conftest import scripted

ANA, BEN, CY, ROBOT, CHANNEL = "U0000ANA", "U0000BEN", "U00000CY", "U00ROBOT", "C000SHOP"
_BOOKKEEPING = ("inbox", "outbox", "spend", "suggestions")


class Room:
    """Ana is an admin, Ben a member and Cy a reader. It stands in for the surface too."""

    name = "slack"

    def __init__(self, repo, folder, model):
        self.repo, self.folder, self.model = repo, folder, model
        self.journal, self.thread = Journal(folder / "state"), []
        self._keys, self._handled, self._running = count(), asyncio.Event(), None
        self.open()

    def open(self, top=None, others=None, shop=None, **orchestrator):
        """Starts again, as a new process would."""
        here = {"repo": str(self.repo.path), "slack_channel": CHANNEL} | (shop or {})
        settings = {
            "sandbox": "off",
            "admins": [ANA],
            "members": [BEN, ROBOT],
            "agents": {"sh": scripted("true")},
            "orchestrator": {"on": True, "url": self.model.url} | orchestrator,
            "projects": {"shop": here} | (others or {}),
        }
        (self.folder / "config.toml").write_text(toml(settings | (top or {})))
        config, cache = load(self.folder / "config.toml"), Cache(self.folder / "state")
        lookouts = [Lookout(one, self.journal, cache, False) for one in config.projects.values()]
        services = Setup(self.folder, config, self.journal, cache, lookouts).services
        self.close()
        self.tasks, self.findings = services.tasks, services.findings
        self.intake = Intake(
            self, self.journal, Access(config, lookouts), services, lambda _: self._handled.set()
        )
        self._running = asyncio.create_task(self.intake.run())

    def close(self):
        if self._running:
            self._running.cancel()

    async def identify(self, user, groups):
        return Identity(user.lstrip("U0").capitalize(), bot=user == ROBOT)

    async def conversation(self, inbound):
        if isinstance(self.thread, Exception):
            raise self.thread
        return self.thread

    async def send(self, user, text, **fields):
        key = f"m{next(self._keys)}"
        inbound = Inbound("slack", key, "message", user, CHANNEL, text, message=key, mentioned=True)
        self.last = replace(inbound, **fields)
        await self.intake.receive(self.last)
        return self.last

    async def reply_to(self, inbound):
        """The letter that answers it, if any does."""
        waiting = "SELECT 1 FROM inbox WHERE key = ? AND waiting IS NOT NULL"
        async with asyncio.timeout(20):
            while self.journal.run(waiting, inbound.key):
                await self._handled.wait()
                self._handled.clear()
        key = f"slack:reply:{inbound.key}"
        return Outbox(self.journal).with_keys([key]).get(key)

    async def say(self, user, text, **fields):
        self.letter = await self.reply_to(await self.send(user, text, **fields))
        return self.letter and self.letter.card.text

    def state(self):
        """Every row of the journal, but for messages, spend and unconfirmed suggestions."""
        tables = self.journal.run("SELECT name FROM sqlite_master WHERE type = 'table'")
        names = (name for (name,) in tables if name not in _BOOKKEEPING)
        return {n: list(map(tuple, self.journal.run(f"SELECT * FROM {n}"))) for n in names}

    @property
    def told(self):
        """What the model's last call returned."""
        return self.model.requests[-1].body["messages"][-1]["content"][-1]["content"]


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    with ModelServer() as server:
        yield server


@pytest.fixture
async def room(repo, tmp_path, model):
    opened = Room(repo, tmp_path, model)
    yield opened
    opened.close()
