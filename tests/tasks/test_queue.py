"""Waiting, done rules, efforts, and the shared checkout."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from bot.errors import BadInput
from bot.tasks.requests import filled, time_in
from tests.agents.installed import agent_settings
from tests.fakes.model import ModelServer, Run, Say, Write
from tests.repos import Repo

OWN_FILE = 'name=$(git branch --show-current); echo 1 > "${name#landdesk/}.txt"'


def waits(landdesk, *args):
    return {task["task"]: task["waits"] for task in landdesk.json("queue", *args)["tasks"]}


def test_a_task_starts_on_top_of_all_it_waited_on(office, repo, landdesk):
    office.configure(OWN_FILE)
    assert "Tasks stand still" in landdesk("start", "one").err
    landdesk.text("start", "two")
    office.start("three", "--after", "one, two", "--at", "1s")
    assert {"one.txt", "two.txt"} < set(
        repo.git("ls-tree", "--name-only", "landdesk/three").split()
    )
    repo.squash("landdesk/one")
    assert office.start("four", "--after", "one")["start"] == repo.git("rev-parse", "main")


def test_across_projects_a_wait_is_only_about_when(office, landdesk, tmp_path):
    site = Repo.create(tmp_path / "site")
    office.configure(OWN_FILE, others={"site": {"repo": str(site.path)}})
    landdesk.text("start", "rename", "--project", "shop")
    site.branch("landdesk/rename", {"decoy": "1\n"})
    task = office.start("follow", "--project", "site", "--after", "rename")
    assert (task["state"], task["start"]) == ("done", site.git("rev-parse", "main"))


def test_each_waiting_task_says_on_what_and_a_cycle_is_refused(office, landdesk):
    office.configure("false", {"max_agents": 1})
    for words in ("bad", "next --after bad", "last --after next", "late --at 2h", "spare"):
        landdesk.text("start", *words.split())
    said = waits(landdesk)
    assert (said["bad"], said["next"]) == (None, "waits for bad")
    assert said["late"].startswith("waits until")
    assert said["spare"].startswith("waits for a free agent")
    assert "cycle: bad → last → next → bad" in landdesk("after", "bad", "last").err
    assert office.start("end", "--after", "last")["state"] == "queued"
    assert waits(landdesk)["last"] == "is held, because bad failed"
    landdesk.text("after", "next", "none")
    assert waits(landdesk)["last"] == "waits for next"


@pytest.mark.parametrize(
    ("rule", "script", "state"),
    [
        ("committed", "echo 1 > a", "ended"),
        ("committed", "echo 1 > a; git add a; git commit -qm A", "done"),
        ("merged", "echo 1 > a", "ended"),
        ("manual", "echo 1 > a", "ended"),
    ],
)
def test_done_rules(office, landdesk, rule, script, state):
    office.configure(script)
    assert office.start("job", "--done", rule)["state"] == state
    assert landdesk.json("finish", "job")["state"] == "done"


def test_merged_is_met_by_a_squash_and_then_its_workspace_goes(office, repo, tmp_path):
    office.configure(OWN_FILE, look_seconds=0.1)
    office.start("job", "--done", "merged")
    repo.squash("landdesk/job")
    repo.git("branch", "-D", "landdesk/job")
    assert office.start("next", "--after", "job")["start"] == repo.git("rev-parse", "main")
    assert not (tmp_path / "state/tasks/job").exists()


def test_a_dropped_task_leaves_the_desk_and_keeps_its_branch(office, repo, landdesk):
    office.configure(OWN_FILE)
    head = office.start("job")["head"]
    landdesk.text("drop", "job")
    assert landdesk.rows() == {}
    assert repo.git("rev-parse", "landdesk/job") == head
    assert "was dropped" in landdesk("tell", "job", "more").err


def test_an_effort_is_only_the_tasks_that_name_it(office, landdesk, tmp_path):
    office.configure(others={"site": {"repo": str(Repo.create(tmp_path / "site").path)}})
    started = landdesk.json("start", "rename the field", "--projects", "shop,site")["tasks"]
    assert [task["task"] for task in started] == ["rename-field-shop", "rename-field-site"]
    landdesk.text("finish", "rename-field-shop")
    (effort,) = landdesk.json("efforts")["efforts"]
    assert (effort["name"], effort["sentence"]) == ("rename-field", "rename the field")
    assert [task["task"] for task in effort["unfinished"]] == ["rename-field-site"]


def test_in_a_shared_checkout_a_change_is_the_commits_with_its_trailer(office, repo, landdesk):
    commit = "echo 1 > {0}; git add {0}; git commit -qm {0}"
    somebody = "echo 1 > b; git add b; git -c core.hooksPath=/dev/null commit -qm B"
    office.configure(
        f"{commit.format('a')}; {somebody}; {commit.format('c')}", workspace="checkout"
    )
    assert "can move its branches" in landdesk.text("start", "later", "--at", "1d")
    assert office.start("job", "--done", "committed")["state"] == "done"
    assert [file["path"] for file in landdesk.json("show", "job")["files"]] == ["a", "c"]
    landdesk.text("finish", "job")
    assert landdesk.rows() == {}


def test_nothing_starts_unless_an_agent_is_configured(landdesk, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    result = landdesk("start", "anything")
    assert (result.status, "No agent is set up" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("18:30", "03-27 18:30"),
        ("9am", "03-28 09:00"),
        ("tomorrow 6 PM", "03-28 18:00"),
        ("90m", "03-27 13:30"),
        ("2027-04-01t08:00", "04-01 08:00"),
    ],
)
def test_times(typed, meant):
    berlin = ZoneInfo("Europe/Berlin")
    when = time_in(typed, datetime(2027, 3, 27, 12, tzinfo=berlin))
    assert f"{datetime.fromtimestamp(when, berlin):%m-%d %H:%M}" == meant


def test_templates():
    assert filled("t", "Test {what}.", "the {cart}") == "Test the {cart}."
    assert filled("t", "Fix {a} in {b}", 'b="tax py" a=the x=1 bug') == "Fix the x=1 bug in tax py"
    with pytest.raises(BadInput, match="needs b="):
        filled("t", "Fix {a} in {b}", "a=1")


def test_in_a_checkout_uncommitted_edits_are_named_and_a_persons_are_left(
    office, repo, landdesk, monkeypatch
):
    (repo.path / "cart.py").write_text("mine\n")
    (repo.path / "notes").write_text("mine\n")
    with ModelServer() as model:
        settings, env = agent_settings("builtin", model)
        monkeypatch.setenv(*env.popitem())
        office.configure(top={"agents": {"mine": settings}}, workspace="checkout")
        edits = Write("new.py", "1\n"), Write("cart.py", "mine\nits\n"), Run("echo 1 >> tax.py")
        model.script(*edits, Say("Done."))
        office.start("edit")
    assert repo.git("show", "--name-only", "--format=") == "new.py"
    row = landdesk.rows()["landdesk/edit"]
    assert (row["tier"], row["reasons"][0][-33:]) == ("you", "not committed: cart.py and tax.py")
