"""What a view costs, counted in work and never in time."""

import subprocess
import sys

import pytest

from benchmarks.everywhere import history
from benchmarks.everywhere.script import CUES
from bot.config.settings import Config
from bot.desk.mutes import Mutes
from bot.forecast.conflicts import Conflicts
from bot.judge.findings import Findings
from bot.tasks.store import Tasks
from handlers.commands import registry
from handlers.commands.caller import Caller, Seat
from handlers.commands.declaration import Role
from handlers.commands.parsing import split
from tests.repos import numbered
from tests.runner.needs import slow
from tests.speed.conftest import Running
from tests.speed.test_freshness import ANA


def test_the_benchmark_leaves_out_no_command():
    timed = {registry.parse(split(cue.words))[0].name for cue in CUES.values()}
    assert timed == registry.NAMES.keys()


def test_one_moved_branch_is_compared_with_the_rest_and_no_more(running, repo, monkeypatch):
    for number in range(6):
        repo.branch(f"b{number}", {"cart.py": numbered(l3=str(number))})
    running.warm()
    moved = repo.branch("b2", {"tax.py": ""})
    asked, among = [], Conflicts.among
    monkeypatch.setattr(Conflicts, "among", lambda c, pairs: asked.extend(pairs) or among(c, pairs))
    base = repo.git("rev-parse", "main")
    for lookout in (running.lookout, running.newcomer(running.folder)):
        asked.clear()
        assert len(lookout.look().forecast.collisions) == 15
        assert [moved in pair for pair in asked if base not in pair] == [True] * 5


@pytest.mark.parametrize("word", ["--help", "desk"])
def test_the_shell_loads_no_chat_or_model_library(repo, landdesk, word):
    repo.branch("one", {"a.py": "a = 1\n"})
    landdesk.text("desk")
    script = "import sys; from handlers.cli.main import main; main(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, word], text=True).split()
    assert "handlers.commands.registry" in loaded
    heavy = {"slack_bolt", "slack_sdk", "discord", "aiohttp", "anthropic", "acp", "matplotlib"}
    assert heavy.isdisjoint(loaded)


@slow
def test_a_longer_past_costs_a_view_no_more_steps_in_sqlite(repo, tmp_path, monkeypatch):
    repo.branch("one", {"a.py": "a = 1\n"})
    monkeypatch.setattr(history, "TASKS_A_DAY", 2)
    monkeypatch.setattr(Caller, "looks", lambda c, take: ([take(c.seats[0].lookout)], []))
    views = ["desk", "forecast", "show one", "findings", "evals --csv", "evals judge", "queue"]
    views += ["spend", "watches", "parked", "replays", "events --since 7d", "mutes"]

    def steps(events):
        (folder := tmp_path / str(events)).mkdir()
        running, counted = Running(repo, folder, monkeypatch), {}
        journal, ticks = running.journal, []
        services = registry.Services(Config(), Findings(journal), Mutes(journal), Tasks(journal))

        def view(words):
            caller = Caller(ANA, (Seat(running.newcomer(folder), Role.ADMIN),))
            registry.run(*registry.parse(split(words)), caller, services)

        view("evals --csv")
        history.fill(journal, running.id, events, repo)
        journal._connection().set_progress_handler(lambda: ticks.append(1), 10)
        for words in views:
            view(words)
            ticks.clear()
            view(words)
            counted[words] = len(ticks)
        return counted

    short, long = steps(4_000), steps(40_000)
    assert {w: (short[w], long[w]) for w in views if long[w] > 1.5 * short[w] + 5} == {}
