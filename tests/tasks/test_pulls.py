"""Pull requests on the desk, and the approval that a fork's code waits for."""

import pytest

from tests.repos import DAY


@pytest.fixture
def shop(shop_on_github, office):
    checks = {"test": f"echo ran >> {office.folder}/ran"}
    office.configure("echo 1 > fixed", forge=shop_on_github.forge.settings, checks=checks)
    return shop_on_github


def test_open_pull_requests_join_the_desk_however_old(shop, landdesk):
    forge = shop.forge
    forge.page_size = 2
    for name in ("old", "draft", "red", "changes", "unapproved", "develop", "no-pull"):
        head = shop.push(name, {name: "1"}, ago=400 * DAY if name == "old" else 600)
        forge.set_ci(head, "test", "red" if name == "red" else "passed")
        if name != "no-pull":
            forge.open_pull(name, draft=name == "draft")
    forge.review(4, "changes", "No.")
    forge.ask_review(5)
    forge.open_fork_pull("old", {"theirs": "1"})
    assert "7 open pull requests" in landdesk.text("refresh")
    forge.requests.clear()
    assert {name: (row["tier"], row["reasons"][0]) for name, row in landdesk.rows().items()} == {
        "old": ("ready", "green"),
        "no-pull": ("ready", "green"),
        "pr6/develop": ("ready", "green"),
        "draft": ("you", "draft"),
        "unapproved": ("you", "needs an approval"),
        "pr7/old": ("you", "test not run at its head"),
        "red": ("author", "red in CI: test"),
        "changes": ("author", "changes requested by rui"),
    }
    assert landdesk.json("show", "#3")["name"] == "red"
    assert not forge.requests

    forge.squash_merge(1)
    shop.push("main", {"old": "edited on the way in"})
    forge.close(7)
    landdesk.text("refresh")
    assert not {"old", "pr7/old"} & landdesk.rows("--all").keys()
    assert {r.status for r in forge.requests if "check-runs" in r.path} == {304}
    forge.down = True
    landdesk.text("refresh")
    assert "Pull requests and CI may be behind" in landdesk.text("desk")


def test_a_forks_code_runs_only_once_an_admin_approves_that_commit(shop, repo, landdesk, office):
    ran, forge = office.folder / "ran", shop.forge
    forge.open_fork_pull("typo", {"a": "1"})
    landdesk.text("refresh")
    repo.branch("copied", {"b": "1"}, start="refs/landdesk/forks/1")
    for command in (("check", "1"), ("check", "copied"), ("fix", "pr1/typo", "tidy", "--wait")):
        assert landdesk.json(*command)["parked"] == "P1"
    landdesk.text("decline", "P1", "not read yet")
    assert "Declined by ana: not read yet" in landdesk.text("check", "1")
    assert landdesk.json("parked")["proposals"] == landdesk.json("queue")["tasks"] == []
    assert not ran.exists()

    for _ in range(2):
        landdesk.text("approve", "p1")
    office.carry_on()
    assert len(office.prompts) == 1
    assert landdesk.json("check", "1")["result"] == "green"

    later = forge.git("commit-tree", "main^{tree}", "-p", "refs/pull/1/head", "-m", "Later")
    later = forge.git("commit-tree", "refs/pull/1/head^{tree}", "-p", later, "-m", "Later")
    forge.git("update-ref", "refs/pull/1/head", later)
    landdesk.text("refresh")
    assert landdesk.json("check", "1", "--again")["parked"] == "P2"
    forge.git("update-ref", "refs/pull/1/head", "refs/pull/1/head~2")
    landdesk.text("refresh")
    assert "+++ b/a" in landdesk.text("diff", "P2")
    assert "has moved or closed since" in landdesk("approve", "P2").err
    assert landdesk("approve", "#1").status == 2


def test_no_agent_starts_in_a_checkout_that_holds_a_forks_commit(shop, repo, landdesk, office):
    shop.forge.open_fork_pull("typo", {"a": "1"})
    landdesk.text("refresh")
    repo.git("checkout", "-qb", "review", "refs/landdesk/forks/1")
    shop.forge.close(1)
    landdesk.text("refresh")
    office.configure(workspace="checkout", forge=shop.forge.settings)
    assert "no admin has approved it" in landdesk.text("start", "look at it", "--wait")
    assert not (office.folder / "prompts").exists()
