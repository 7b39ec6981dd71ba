import signal
from dataclasses import asdict, replace
from datetime import UTC

import pytest

from bot.replays.case import Case, Score, case_from, noted
from bot.replays.ending import wound_up
from bot.tasks import orders, queue
from bot.tasks.budgets import Ceiling
from bot.tasks.task import Asker, Task
from tests.agents.installed import agent_settings
from tests.conformance.conftest import on_platforms
from tests.fakes.chat import eventually
from tests.fakes.model import ModelServer, Run
from tests.replays.conftest import CHECKS, solution
from tests.runner.needs import slow
from tests.tasks.conftest import scripted

REAL = Task(project=1, request="x", asker=Asker("U", "Ana", "slack"), asked_at=0, agent="a")
CASE = replace(REAL, part="replay", case=asdict(Case(name="one")), turns=1)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("--agent sh", "the most to spend"),
        ("--agent sh --ceiling 0", "not an amount"),
        ("--agent sh --ceiling 5", "reports no cost"),
        ("--agent sh --ceiling 5 --last 0", "from 1 to 50"),
        ("--stop R7", "no replay R7"),
    ],
)
def test_it_is_refused_without_a_bound(office, landdesk, words, complaint):
    office.configure()
    result = landdesk("replay", *words.split())
    assert (result.status, complaint in result.err) == (2, True)
    assert landdesk.json("replays") == {"replays": []}


@slow
def test_the_ceiling_stops_the_running_case_and_a_broken_set_up_is_no_failure(
    office, landdesk, land, monkeypatch
):
    land("last", solution("last"))
    land("spender", {"unbuildable": ""})
    land("broken", solution("broken"))
    with ModelServer() as model:
        settings, env = agent_settings("builtin", model)
        monkeypatch.setenv(*env.popitem())
        top = {"agents": {"mine": settings}, "max_agents": 1}
        office.configure(top=top, checks=CHECKS, setup="test ! -e unbuildable")
        model.script(*[Run("echo 1 >> a.txt")] * 20)
        result = landdesk.json("replay", "--agent", "mine", "--ceiling", "0.06", "--wait")
    broken, spender, last = (case["not_replayed"] for case in result["cases"])
    assert broken.startswith("Set-up failed")
    assert spender == last
    assert last.startswith("the ceiling was reached first")
    assert 0.06 <= result["dollars"]["billed"] < 0.08
    assert (result["state"], result["checks_green"]["whole"]) == ("finished", 0)
    assert not landdesk.json("queue")["tasks"]
    assert not list((office.folder / "state/tasks").iterdir())


@on_platforms
@slow
async def test_one_message_follows_a_replay_across_a_kill_until_it_is_stopped(
    team,
    chat,
    land,
    tmp_path,
):
    land("endless", solution("endless"))
    land("quick", solution("quick"))
    script = f"""case "$prompt" in *quick*"worked on this before"*) echo right > quick.txt;;
        *) touch {tmp_path}/working; exec tail -f /dev/null;; esac"""
    top = {"sandbox": "off", "agents": {"sh": scripted(script)}, "max_agents": 1}
    team.configure(top=top, checks=CHECKS)
    await team.start()
    words = "replay --agent sh --last 2 --ceiling 5 --minutes 5"
    await chat.command(chat.ben, words)
    await team.hears("Only admins")
    await chat.command(chat.ana, words)
    await eventually((tmp_path / "working").exists)
    await team.stop(signal.SIGKILL)
    await team.start()
    message = await team.hears("Replay R1 · shop · running", "Landed tests pass 1 of 1")
    await chat.click(chat.ana, message, "Stop")
    await team.hears("Replay R1 · shop · stopped", "1 of 1", "stopped it")
    assert len(team.said("Replay R1 · shop")) == 1
    assert not team.said("Task replay.")
    assert not list((tmp_path / "state/tasks").iterdir())


def test_no_order_changes_a_score_or_helps_a_candidate():
    told = wound_up(orders.tell(CASE, "Ana", "the answer"), [])
    assert (told.state, told.note) == ("dropped", "somebody told it more than the original words")
    assert wound_up(orders.retry(told), []).state == "dropped"
    scored = asdict(Case(name="one", score=Score(checks="red", tests="fail")))
    assert wound_up(orders.retry(replace(CASE, state="done", case=scored)), []).state == "done"
    assert wound_up(CASE, []) == CASE


def test_its_own_limit_is_the_candidates_result_and_an_unpriced_model_is_stopped():
    spent = wound_up(replace(CASE, state="over-budget"), [Ceiling("dollars", "its", 11, 10)])
    assert spent.state == "checking"
    assert case_from(spent.case).cut_short == "it used $11.00 of its $10.00"
    assert "no known price" in wound_up(replace(CASE, unpriced=True), []).note
    assert wound_up(replace(noted(CASE, timed=True), unpriced=True), []).state == "queued"


def test_real_tasks_go_first_and_replays_take_half_the_slots_at_most():
    queued = [*(replace(CASE, id=id) for id in (1, 2, 3)), replace(REAL, id=4)]
    for slots, starting in ((1, {4}), (4, {1, 2, 4})):
        waits = queue.waits(queue.QueueFacts(0, UTC, {}, {}, slots), queued)
        assert {id for id, wait in waits.items() if wait is None} == starting
