import pytest

from bot.checks.plan import plan_for
from bot.checks.running import run_checks
from bot.checks.standing import standing
from bot.config.settings import CheckSettings, Project
from bot.git.repository import Repository
from bot.journal.cache import Cache
from bot.journal.database import Journal
from bot.runner.runner import Runner


class Bench:
    """One repository, and the three questions that the rest of the bot asks about its checks."""

    def __init__(self, repo, state):
        self.repo, self.state = repo, state
        self.journal, self.cache = Journal(state), Cache(state)
        self.repository = Repository(repo.path)
        self.project = Project(str(repo.path), "shop")
        self.runner = Runner("off", state)

    def configure(self, checks, **settings):
        tables = {n: CheckSettings(c) if isinstance(c, str) else c for n, c in checks.items()}
        self.project = Project(str(self.repo.path), "shop", checks=tables, **settings)

    def plan(self, files=None):
        base = self.repo.commit(files) if files else self.repo.git("rev-parse", "main")
        return plan_for(self.project, self.repository, self.cache, base)

    def standing(self, changed=("cart.py",), revision="main"):
        tree = self.repo.git("rev-parse", revision + "^{tree}")
        return standing(self.journal, 1, self.plan(), tree, changed)

    async def run(self, revision="main", changed=("cart.py",), again=False):
        commit = self.repo.git("rev-parse", revision)
        where = self.runner, self.journal, self.repository, self.project, 1
        return await run_checks(*where, self.plan(), commit, changed, self.state, again)


@pytest.fixture
def bench(repo, tmp_path):
    return Bench(repo, tmp_path / "state")
