"""A finding's identity, and the words that decide it."""

import pytest

from bot.judge.verdicts import verdict_in
from tests.repos import DAY, INJECTION, SAFE_QUERY


def states(landdesk):
    return {f["id"]: (f["state"], f["verdict"], f["line"]) for f in landdesk.findings("--all")}


def test_identity_follows_the_flagged_code(repo, landdesk):
    repo.branch("search", {"db.py": INJECTION})
    assert landdesk.json("judge", "search")["findings"][0]["question"] == "sql-injection"
    landdesk.text("verdict", "F1", "not-real")
    repo.branch("search", {"db.py": "import os\n\n" + INJECTION})
    assert states(landdesk) == {"F1": ("present", "not-real", 4)}
    repo.branch("search", {"db.py": INJECTION.replace("find", "other") + INJECTION})
    assert states(landdesk) == {"F1": ("present", "not-real", 4), "F2": ("present", None, 2)}
    repo.branch("search", {"db.py": SAFE_QUERY})
    assert {state for state, *_ in states(landdesk).values()} == {"gone"}
    assert landdesk.findings() == []


def test_a_verdict_survives_a_rebase_and_a_rename(repo, landdesk):
    repo.branch("search", {"db.py": INJECTION})
    landdesk.text("desk")
    landdesk.text("verdict", "F1", "not-real")
    repo.commit({"other": "1\n"})
    repo.git("rebase", "-q", "main", "search")
    repo.git("checkout", "-q", "main")
    assert landdesk.rows()["search"]["tier"] == "ready"
    repo.git("branch", "-m", "search", "finder")
    assert landdesk.rows()["finder"]["tier"] == "ready"
    assert list(states(landdesk)) == ["F1"]


def test_age_dismisses_nothing_and_landing_closes(repo, landdesk):
    repo.branch("search", {"db.py": INJECTION}, ago=40 * DAY)
    landdesk.text("judge", "search")
    assert landdesk.rows() == {}
    assert [finding["id"] for finding in landdesk.findings()] == ["F1"]
    repo.squash("search")
    assert states(landdesk) == {"F1": ("closed", None, 2)}


def test_a_range_can_be_judged_and_decided_from_anywhere(repo, landdesk, monkeypatch, tmp_path):
    repo.commit({"db.py": INJECTION})
    (found,) = landdesk.json("judge", "HEAD~1..HEAD")["findings"]
    assert (found["path"], found["line"], found["source"]) == ("db.py", 2, "rules")
    assert landdesk.json("judge", "HEAD..HEAD~1")["findings"] == []
    assert landdesk("judge", "nope..HEAD").status == 2
    monkeypatch.chdir(tmp_path)
    said = landdesk("verdict", found["id"], "real")
    assert "(scripted)" in said.out
    assert "No bot is running" in said.err


@pytest.mark.parametrize(
    ("reply", "meant"),
    [
        ("real", ("real", "")),
        ("Not Real!", ("not-real", "")),
        ("not real, it's a constant", ("not-real", "it's a constant")),
        ("real because users type it", ("real", "users type it")),
        ("Real — see line 4", ("real", "see line 4")),
        ("Not really sure", None),
        ("real quick, why?", None),
        ("real?", None),
        ("real.py is where it is escaped", None),
        ("Real. Users type it.", ("real", "Users type it.")),
        ("real-time data only", None),
        ("it is real", None),
    ],
)
def test_which_replies_are_verdicts(reply, meant):
    assert verdict_in(reply) == meant


def test_verdicts_follow_a_repository_that_moves(repo, landdesk, tmp_path):
    repo.branch("search", {"db.py": INJECTION})
    landdesk.text("desk")
    landdesk.text("verdict", "F1", "not-real")
    moved = repo.path.rename(tmp_path / "store")
    assert landdesk.rows("--repo", moved)["search"]["tier"] == "ready"
