import json
import os
import re
import sys
from dataclasses import dataclass

import pytest

from handlers.cli.main import main
from tests.gitea import gitea  # noqa: F401
from tests.hosted import shop_on_github  # noqa: F401
from tests.repos import Repo


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """No test sees the real home, its git settings or any token."""
    for name in list(os.environ):
        if re.match(r"GIT(LAB)?_|LANDDESK_(?!TEST_)|SLACK_|XDG_|.*_(PROXY|TOKEN)$", name.upper()):
            monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("LANDDESK_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    # With this set, every bot that a test starts would compile the whole project again.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("LOGNAME", "ana")


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "shop")


@dataclass
class Result:
    status: int
    out: str
    err: str


class Shell:
    """The landdesk command, run in this process."""

    def __init__(self, monkeypatch, capsys):
        self._monkeypatch, self._capsys = monkeypatch, capsys

    def __call__(self, *args):
        self._monkeypatch.setattr(sys, "argv", ["landdesk", *map(str, args)])
        self._capsys.readouterr()
        return Result(main(), *self._capsys.readouterr())

    def text(self, *args):
        result = self(*args)
        assert result.status == 0, result.err
        return result.out

    def json(self, *args):
        return json.loads(self.text(*args, "--json"))

    def rows(self, *args):
        return {row["name"]: row for row in self.json("desk", *args)["rows"]}

    def findings(self, *args):
        return self.json("findings", *args)["findings"]


@pytest.fixture
def landdesk(monkeypatch, capsys, repo):
    """Stands in the repository."""
    monkeypatch.chdir(repo.path)
    return Shell(monkeypatch, capsys)
