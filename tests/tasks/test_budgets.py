"""Money, with the built-in agent and a scripted model."""

import time
from dataclasses import replace
from datetime import UTC

import pytest

from bot.agents.turn import Ending, Spent
from bot.config.settings import Config, Project
from bot.crew import outcomes
from bot.desk.task_work import shared_file_collisions
from bot.journal import events
from bot.journal.database import Journal
from bot.journal.events import LANDDESK, Act
from bot.tasks import budgets, queue, spend
from bot.tasks.store import Tasks
from bot.tasks.task import Asker, Task
from tests.agents.installed import agent_settings
from tests.fakes.model import ModelServer, Run, Say
from tests.runner.needs import slow


@pytest.fixture
def tasks(tmp_path):
    return Tasks(Journal(tmp_path / "ledger"))


def new_task(tasks, request="x", **facts):
    asker = Asker("U", "Ana", "slack")
    task = Task(project=1, request=request, asker=asker, asked_at=0, agent="a", **facts)
    return tasks.add(task, "job", [], Act(LANDDESK))


@pytest.mark.parametrize("limit", ["task_dollars", "daily_dollars"])
@slow
def test_a_dollar_limit_warns_stops_once_and_can_be_extended(
    office, repo, landdesk, monkeypatch, limit
):
    with ModelServer() as model:
        settings, env = agent_settings("builtin", model)
        monkeypatch.setenv(*env.popitem())
        office.configure(top={"agents": {"mine": settings}, limit: 0.06})
        model.script(*[Run("echo 1 >> a.txt")] * 20)
        task = office.start("spend")
        assert task["state"] == "over-budget"
        assert 0.06 <= task["dollars"]["billed"] < 0.08
        assert repo.git("show", "landdesk/spend:a.txt")
        assert landdesk.json("spend")["today"] == task["dollars"]
        history = events.about(Journal(office.folder / "state"), ["T1"])
        warning, stop = (event.text for event in history if event.kind == "call")
        assert "It stops at the limit" in warning
        assert stop.startswith("Stopped with")
        model.script(Say("Done."))
        landdesk.text("extend", "spend", "$1")
        office.carry_on()
        assert office.task("spend")["state"] == "done"


def test_billed_money_and_list_price_stay_apart_and_unpriced_is_not_zero(tasks):
    task = new_task(tasks)
    for dollars, billing in ((6, "billed"), (7, "plan"), (None, "billed")):
        spend.record(tasks, task.id, Spent("m", 1, 1, dollars, billing))
    task = tasks.get(task.id)
    assert spend.cost(task.dollars, task.unpriced) == "$6.00, $7.00 list price, some unpriced"
    ceilings = budgets.over(task, tasks.journal, Config(), Project("shop"), time.time())
    assert [(c.used, c.limit) for c in ceilings] == [(7, 10), (0, 60), (7, 50)]
    for project, used in ((1, 7), (2, 0)):
        own = budgets.daily(
            tasks.journal, Config(), time.time(), Project("x", daily_dollars=5), project
        )
        assert (own[1].used, own[1].reached) == (used, bool(used))
    assert budgets.daily(tasks.journal, Config(), time.time() + 86400)[0].used == 0


def test_a_subscriptions_limit_pauses_until_the_reset(tasks):
    task = outcomes.after_turn(tasks, new_task(tasks), Ending("plan-limit", "", 500), "", [], 100)
    assert task.state == "paused"
    for now, waiting in ((499, True), (500, False)):
        facts = queue.QueueFacts(now, UTC, {task.id: task}, {}, 1)
        assert bool(queue.waits(facts, [task])[task.id]) == waiting


def test_in_a_checkout_what_harnesses_wrote_holds_the_queue_and_collides(tasks):
    busy = new_task(tasks, workspace="checkout", state="working", wrote=("src/cart.py",))
    naming = new_task(tasks, "Tidy cart.py.", workspace="checkout")
    other = new_task(tasks, "Tidy test_cart.py", workspace="checkout")
    found = queue.waits(queue.QueueFacts(0, UTC, {busy.id: busy}, {}, 4), [naming, other])
    assert found[naming.id].text == "waits for job, which is changing src/cart.py"
    assert found[other.id] is None
    (clash,) = shared_file_collisions([busy, replace(other, state="working", wrote=busy.wrote)])
    assert (clash.paths, clash.gives_way) == (("src/cart.py",), other.branch)
