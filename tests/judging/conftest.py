"""The judge as a project meets it. The model is scripted, so this proves plumbing only."""

import pytest

from bot.crew import lessons
from bot.crew.judging import judge_what_is_due
from bot.journal.events import Act, Actor
from bot.judge.findings import Findings
from handlers.cli.invocation import read_arguments
from handlers.cli.setup import open_setup
from handlers.cli.sites import sites_of
from tests.fakes.judge import scripted_judge
from tests.fakes.model import ModelServer
from tests.tasks.conftest import office  # noqa: F401

TRAVERSAL = "def load(name):\n    return open(ROOT + name).read()\n"
FLAGS = {"open(ROOT": "path-traversal", "db.execute(f": "sql-injection"}


class Bench:
    """The running bot's judging, stepped by hand."""

    def __init__(self, office, model):  # noqa: F811
        self.office, self.model = office, model
        self.configure()

    def configure(self, script="", judge=None, **settings):
        judge = {"on": True, "url": self.model.url} | (judge or {})
        self.office.configure(script, top={"judge": judge}, **settings)
        (self.site,) = sites_of(open_setup(read_arguments([]), False, True))

    def step(self):
        """The number of requests that one pass makes."""
        before = len(self.model.requests)
        self.site.lookout.look()
        judge_what_is_due(self.site)
        lessons.learn(self.site)
        return len(self.model.requests) - before

    def rule(self, number, verdict, why="", route="reaction"):
        findings = Findings(self.site.tasks.journal)
        findings.decide(findings.get(number), verdict, why, Act(Actor("U1", "Ana", "slack", route)))


@pytest.fixture
def bench(office, monkeypatch):  # noqa: F811
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    with ModelServer() as model:
        model.always = scripted_judge(FLAGS)
        yield Bench(office, model)
