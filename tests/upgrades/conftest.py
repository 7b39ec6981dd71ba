import os
import re
import time

import pytest

from bot.checks.standing import Outcome, Standing
from bot.config.settings import Project
from bot.git.repository import Repository
from bot.journal.cache import Cache
from bot.journal.database import Journal
from bot.runner.runner import Runner
from bot.upgrades.applying import apply
from bot.upgrades.finding import available
from tests.fakes.registry import Registry

GREEN = Standing("green", (Outcome("test", "green"),))


class Upgrader:
    def __init__(self, repo, state):
        self.repo, self.state = repo, state
        self.journal, self.repository = Journal(state), Repository(repo.path)
        self.project, self.runner = Project(str(repo.path), "shop"), Runner("off", state)
        self.checked = []

    def look(self, level="minor", **options):
        where = self.repository, self.repo.git("rev-parse", "main")
        return available(*where, level, self.journal, Cache(self.state), time.time(), **options)

    async def apply(self, bumps, judge=lambda commit: GREEN, check=None):
        async def judged(commit, paths):
            self.checked.append(commit)
            return judge(commit)

        async def doing(line):
            pass

        where = self.runner, self.repository, self.project, self.state
        return await apply(*where, "bump", "main", bumps, check or judged, doing)

    def show(self, path, revision="landdesk/bump"):
        return self.repo.git("show", f"{revision}:{path}")


def names(bumps):
    return [str(bump) for bump in bumps]


@pytest.fixture
def upgrader(repo, tmp_path, monkeypatch):
    """This machine's mirrors are out of the way, so that only loopback is asked."""
    for name in os.environ:
        if re.match(r"PIP_|UV_|NPM_|YARN_|COREPACK_|GO|CARGO_", name.upper()):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", tmp_path.as_uri())
    return Upgrader(repo, tmp_path / "state")


@pytest.fixture
def index(upgrader, monkeypatch):
    with Registry() as registry:
        monkeypatch.setenv("PIP_INDEX_URL", registry.url)
        yield registry
