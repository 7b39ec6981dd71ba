import time
from tempfile import mkdtemp

import pytest

from bot.config.settings import CheckSettings, Project
from bot.desk.lookout import Lookout
from bot.git.program import Git
from bot.journal.cache import Cache
from bot.journal.database import Journal


class Running:
    """A lookout that lives on, as a bot's does."""

    def __init__(self, repo, folder, monkeypatch):
        self.repo, self.folder, self.journal = repo, folder, Journal(folder / "state")
        self.project = Project(str(repo.path), "shop", checks={"test": CheckSettings("true")})
        self.lookout = Lookout(self.project, self.journal, Cache(folder), patient=False)
        self.id = self.lookout.id
        self.elsewhere = Journal(folder / "state")
        """As a shell has it open."""
        self.gits, started = [], Git.started
        monkeypatch.setattr(Git, "started", lambda g, a: self.gits.append(a) or started(g, a))

    def newcomer(self, cache=None):
        return Lookout(self.project, self.journal, Cache(cache or self._empty()), patient=False)

    def warm(self):
        """A look that started no git. Git is not trusted to be still just after a change."""
        deadline = time.monotonic() + 20
        while True:
            self.gits.clear()
            look = self.lookout.look()
            if not self.gits:
                return look
            assert time.monotonic() < deadline, self.gits

    def _empty(self):
        return self.folder / mkdtemp(dir=self.folder)


@pytest.fixture
def running(repo, tmp_path, monkeypatch):
    return Running(repo, tmp_path, monkeypatch)
