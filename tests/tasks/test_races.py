"""Races from a shell. The agents are scripts, so this proves plumbing and not judgement."""

from dataclasses import replace

import pytest

from bot.agents.turn import Spent
from bot.desk.standings import Placing, Score, lead, rank
from bot.journal.database import Journal
from bot.tasks import budgets, spend
from bot.tasks.errands import Errands
from bot.tasks.store import Tasks
from bot.tasks.task import Asker, Task
from tests.fakes.judge import scripted_judge
from tests.fakes.model import ModelServer
from tests.repos import INJECTION, numbered
from tests.tasks.conftest import scripted

CLEAN = Score("head", "good", "green", "good", 0, "", added=500, files=1)
TASK = Task(project=1, request="", asker=Asker("", "", ""), asked_at=0, agent="a", state="done")


def entry(number, state="done", **score):
    task = replace(TASK, name=f"t{number}", state=state)
    return Placing(number, task, replace(CLEAN, **score))


@pytest.mark.parametrize(
    ("better", "worse", "reason"),
    [
        ({"asked": "bad"}, {"checks": "unknown"}, "checks"),
        ({"checks": "unknown", "findings": 3}, {"checks": "bad"}, "checks"),
        ({"findings": 3}, {"asked": "unknown"}, "doing what was asked"),
        ({"asked": "unknown", "findings": 3}, {"asked": "bad"}, "doing what was asked"),
        ({}, {"unread": "not fully read"}, "open findings"),
        ({"findings": 1}, {"findings": 2}, "open findings"),
        ({"added": 0}, {}, "size"),
        ({"checks": "bad"}, {"files": 0}, None),
        ({"checks": "bad"}, {"state": "failed"}, None),
        ({"checks": "bad"}, {"state": "working"}, None),
        ({"checks": "bad"}, {"state": "over-budget"}, None),
    ],
)
def test_each_criterion_outweighs_being_smaller_and_entered_first(better, worse, reason):
    first, second = rank([entry(1, **worse, added=1), entry(2, **better)])
    assert (first.number, second.number) == (2, 1)
    assert second.versus == (f"behind #2 on {reason}" if reason else "")


def test_nobody_leads_a_tie_or_a_race_without_a_finished_change():
    assert lead(rank([entry(1), entry(2)])) == "t1 and t2 are level (green)"
    assert lead(rank([entry(1, files=0), entry(2, "failed")])) == "None has a change to pick"


def with_agents(office, agents, **settings):
    gone = {"gone": {"harness": "command", "command": ["no-such-program"]}}
    agents = {name: scripted(script) for name, script in agents.items()} | gone
    office.configure(top={"agents": agents, "personas": {"careful": "Go slowly."}}, **settings)


def test_a_race_is_ranked_takes_one_row_and_ends_with_the_first_pick(office, landdesk, repo):
    repo.branch("older", {"cart.py": numbered(l3="theirs"), "tax.py": numbered(l3="theirs")})
    (office.folder / "db.py").write_text(INJECTION)
    scripts = {
        "risky": f"sed -i 3s/line/risky/ cart.py tax.py; cp {office.folder}/db.py .",
        "wordy": "sed -i 3s/line/wordy/ cart.py; seq 50 > notes.txt",
    }
    with_agents(office, scripts, workspace="checkout", checks={"test": "true"}, auto_publish=True)
    race = landdesk.json("race", "edit the cart", "--agents", "gone,idle,risky,wordy:careful")
    assert race["ceiling"] == 40
    start = repo.git("rev-parse", "main")
    repo.commit({"later.txt": "after the race was asked\n"})
    assert "3 still working" in landdesk.rows()["race-R1"]["reasons"][0]
    names = [f"edit-cart-r1-{number}" for number in (1, 2, 3, 4)]
    office.start("wait", "--after", ",".join(names[1:]), "--agent", "idle")

    entrants = landdesk.json("show", "r1")["entrants"]
    assert [entrant["agent"] for entrant in entrants] == ["wordy", "risky", "idle", "gone"]
    assert "no-such-program" in entrants[3]["note"]
    assert entrants[1]["reasons"][:3] == ["green", "not judged", "1 open finding"]
    assert entrants[1]["reasons"][-1] == "behind #4 on open findings"
    assert {repo.git("rev-parse", f"landdesk/{name}~") for name in names[2:]} == {start}
    rows = landdesk.rows()
    assert set(rows) == {"older", "race-R1"}
    assert (rows["race-R1"]["tier"], rows["race-R1"]["lines"]) == ("you", 52)
    (collision,) = landdesk.json("forecast")["collisions"]
    assert (collision["gives_way"], collision["paths"]) == ("race-R1", ["cart.py", "tax.py"])

    assert "failed with no change" in landdesk("pick", names[0]).err
    assert "It will be published" in landdesk.text("pick", names[3])
    assert landdesk.json("pick", names[3])["winner"] == names[3]
    errands = Errands(Journal(office.folder / "state")).waiting()
    assert [(errand.kind, errand.subject) for errand in errands] == [("publish", names[3])]
    for order in ("pick", "retry", "finish"):
        assert f"R1 is over: ana picked {names[3]}" in landdesk(order, names[2]).err
    assert set(landdesk.rows()) == {"older", f"landdesk/{names[3]}"}
    assert "+risky 3" in landdesk.text("diff", names[2])
    assert landdesk.json("show", "R1")["entrants"][1]["reasons"] == entrants[1]["reasons"]
    assert landdesk.findings() == []


def test_entrants_at_one_commit_stay_apart_and_a_merge_is_no_pick(office, landdesk, repo):
    same = (
        "echo same > a.txt; git add .; d='2030-01-01T00:00Z'; GIT_AUTHOR_DATE=$d"
        " GIT_COMMITTER_DATE=$d git -c core.hooksPath=/dev/null commit -qm Same"
    )
    with_agents(office, {"same": same, "more": f"{same}; echo more > b.txt"})
    entrants = landdesk.json("race", "add a", "--agents", "more,same,same", "--wait")["entrants"]
    assert entrants[0]["head"] == entrants[1]["head"] == repo.git("rev-parse", "landdesk/add-r1-1~")
    assert [entrant["reasons"][3:] for entrant in entrants] == [
        ["+1 −0 in 1 file"],
        ["+1 −0 in 1 file", "level with #2"],
        ["+2 −0 in 2 files", "behind #3 on size"],
    ]
    repo.squash("landdesk/add-r1-1")
    repo.git("branch", "-D", "landdesk/add-r1-1")
    assert landdesk.rows() == {}
    race = landdesk.json("show", "R1")
    assert (race["winner"], race["ending"]) == (None, "add-r1-1 landed without a pick")


def test_the_judge_puts_a_small_change_that_was_not_asked_for_last(office, landdesk, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    agents = {"astray": scripted("echo astray > a.py"), "apt": scripted("seq 9 > a.py")}
    with ModelServer() as model:
        model.always = scripted_judge({"astray": "not-as-asked"})
        office.configure(top={"agents": agents, "judge": {"on": True, "url": model.url}})
        first, last = landdesk.json("race", "count", "--agents=astray,apt", "--wait")["entrants"]
    assert (first["agent"], first["reasons"][1:3]) == ("apt", ["as asked", "no open findings"])
    assert last["reasons"][1::3] == ["not as asked", "behind #2 on doing what was asked"]


def test_a_bad_race_is_refused_and_a_queued_one_can_be_called_off(office, landdesk):
    with_agents(office, {})
    for options, cause in {
        "idle": "2 to 4 entrants, not 1",
        "idle,idle,idle,idle,idle": "not 5",
        "idle,idel": "no agent called idel",
        "idle,idle:hasty": "no persona called hasty",
        "gone,gone": "No entrant can start",
        "idle,idle --ceiling 0": "0 is not an amount",
    }.items():
        refusal = landdesk("race", "try", "--agents", *options.split())
        assert (refusal.status, cause in refusal.err) == (2, True), refusal.err
    assert "ceiling of $3.00" in landdesk.text("race", "try", "--agents=idle,idle", "--ceiling=3")
    assert "R1 is a race" in landdesk("stop", "R1").err
    assert landdesk.json("drop", "R1")["ending"] == "ana called it off"
    assert (landdesk.rows(), landdesk.json("queue")["tasks"]) == ({}, [])
    assert "R1 is over" in landdesk("pick", "try-r1-1").err


def test_a_squash_ends_the_race_for_the_entrant_that_it_names(office, landdesk, repo):
    office.configure("echo same > same.txt")
    assert "before or after the words" in landdesk("race", "a", "--agents", "sh,", "sh").err
    landdesk.text("race", "same", "--agents", "sh,sh", "--wait")
    repo.git("merge", "-q", "--squash", "landdesk/same-r1-2")
    repo.git("commit", "-q", "--no-edit", ago=0)
    assert "same-r1-2 landed without a pick" in landdesk("pick", "same-r1-1").err
    (row,) = landdesk.json("evals", "--by", "agent")["rows"]
    assert (row["name"], row["started"], row["landed"]) == ("sh", 2, 1)


def test_a_model_with_no_price_uses_up_a_races_ceiling(office, landdesk, tmp_path):
    office.configure()
    landdesk.text("race", "endless", "--agents", "sh,sh", "--ceiling", "0.05")
    tasks = Tasks(Journal(tmp_path / "state"))
    spend.record(tasks, 1, Spent("my-private-model", 10_000, 500, None, "billed"))
    assert budgets.shared(tasks.journal, 1).reached
    assert "of the race's $1.05" in landdesk.text("extend", "R1", "1")
