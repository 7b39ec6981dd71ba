import pytest

from bot.agents.allowance import Allowance
from bot.agents.claude import Claude
from bot.config.settings import ModelSettings
from bot.git.program import Git
from bot.journal.cache import Cache
from bot.judge.model.raised import Brief
from bot.judge.model.reading import read
from bot.judge.questions import QUESTIONS
from tests.fakes.judge import changed_lines, is_second_pass, scripted_judge
from tests.fakes.model import ModelServer

FLAGS = {"os.system(": "shell-injection", "assert ": "weakened-test", "def new": "missing-test"}


class Bench:
    """Reads what was committed since `start`, against the scripted judge."""

    def __init__(self, repo, model, folder):
        self.repo, self.model, self.folder, self.git = repo, model, folder, Git(repo.path)
        self.start = "main"
        self.rule = model.always = scripted_judge(FLAGS)

    def base(self, files):
        self.start = self.repo.commit(files)

    def commit(self, files):
        if self.start == "main":
            self.start = self.repo.git("rev-parse", "HEAD")
        self.end = self.repo.commit(files)

    def read(self, files=None, allowance=None, name="claude-sonnet-5-6", **brief):
        if files:
            self.commit(files)
        self.model.requests.clear()
        claude = Claude(ModelSettings(True, name, url=self.model.url), allowance or Allowance(100))
        brief = Brief(**{"request": "Add export", "questions": [*QUESTIONS.values()]} | brief)
        return read(claude, self.git, Cache(self.folder), self.start, self.end, brief)

    @property
    def firsts(self):
        return [request for request in self.model.requests if not is_second_pass(request)]

    @property
    def seconds(self):
        return list(filter(is_second_pass, self.model.requests))

    @property
    def lines_read(self):
        diffs = [request for request in self.firsts if "The diff to read" in request.text]
        return [line for request in diffs for line in changed_lines(request)]

    @property
    def paths_read(self):
        return {path for path, _, _ in self.lines_read}


def places(judged):
    assert not judged.failure
    return [(raised.question, raised.path, raised.line) for raised in judged.raised]


@pytest.fixture
def bench(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    with ModelServer() as model:
        yield Bench(repo, model, tmp_path)
