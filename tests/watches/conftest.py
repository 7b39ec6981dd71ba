import time

import pytest

from bot.config.file import load
from bot.desk.lookout import Lookout
from bot.journal.cache import Cache
from bot.journal.database import Journal
from bot.tasks.store import Tasks
from bot.watches.watchman import Watchman
from handlers.cards.card import Card
from handlers.notices.follower import Follower
from tests.tasks.conftest import office  # noqa: F401


class Clock:
    def __init__(self, monkeypatch):
        self.now = time.time()
        monkeypatch.setattr("time.time", lambda: self.now)


class Bot:
    """The running bot's watches and notices, stepped by hand. No agent runs."""

    def __init__(self, state):
        self._state, self.offline, self._heard = state, False, 0
        self.restart()

    def restart(self):
        config, cache = load(self._state / "config.toml"), Cache(self._state)
        self.journal = Journal(self._state)
        self.tasks = Tasks(self.journal)
        self.lookout = Lookout(config.projects["shop"], self.journal, cache, False)
        self.watchman = Watchman(config, self.lookout, self.journal, cache, lambda: self.offline)
        self._follower = Follower(self.journal, config, [self.lookout], ["terminal"])

    @property
    def messages(self):
        self._follower.follow()
        rows = self.journal.run("SELECT card FROM outbox WHERE task IS NULL ORDER BY id")
        return [Card.from_json(row["card"]).text for row in rows]

    def news(self):
        known, self._heard = self._heard, len(messages := self.messages)
        return messages[known:]

    @property
    def started(self):
        return self.tasks.of_project(self.lookout.id)

    def finish_tasks(self, state="done"):
        for task in self.tasks.in_states("queued"):
            self.tasks.set(task.id, state=state)


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)


@pytest.fixture
def hosted(shop_on_github):
    return shop_on_github


@pytest.fixture
def bot(office, tmp_path):  # noqa: F811
    def started(script="", **settings):
        office.configure(script, **settings)
        return Bot(tmp_path / "state")

    return started
