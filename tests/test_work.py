"""What counts as a piece of work, and when it has landed."""

import pytest

from bot.config.settings import Project
from bot.desk.lookout import Lookout
from bot.journal.cache import Cache
from bot.journal.database import Journal
from tests.repos import DAY, INJECTION, Repo, numbered


def test_old_and_long_lived_branches_are_left_off(repo, landdesk):
    repo.branch("fresh", {"a": "1\n"})
    repo.branch("stale", {"b": "1\n"}, ago=15 * DAY)
    for name in ("release/1.2", "2.x", "gh-pages", "gh-readonly-queue/main/pr-1", "stable"):
        repo.branch(name, {"c": name})
    repo.branch("release-notes", {"d": "1\n"})
    repo.git("branch", "not-ahead")
    assert set(landdesk.rows()) == {"fresh", "release-notes"}
    assert set(landdesk.rows("--all")) == {"fresh", "release-notes", "stale"}


def test_a_branch_and_its_remote_twin_are_one_row(repo, landdesk, tmp_path):
    repo.branch("shared", {"a": "1\n"})
    repo.branch("theirs", {"b": "1\n"})
    clone = repo.clone(tmp_path / "clone")
    clone.git("branch", "shared", "origin/shared")
    head = clone.branch("shared", {"a": "1\n2\n"})
    rows = landdesk.rows("--repo", clone.path)
    assert set(rows) == {"shared", "theirs"}
    assert (rows["shared"]["head"], rows["shared"]["lines"]) == (head, 2)


def test_worktrees_count_and_uncommitted_edits_mean_still_working(repo, landdesk, tmp_path):
    repo.git("worktree", "add", "-q", "--detach", tmp_path / "agent-1")
    worktree = Repo(tmp_path / "agent-1")
    worktree.commit({"a": "1\n"})
    assert landdesk.rows()["agent-1"]["tier"] == "ready"
    (worktree.path / "a").write_text("2\n")
    row = landdesk.rows("--repo", worktree.path)["agent-1"]
    assert (row["project"], row["tier"]) == ("shop", "author")


def test_stacked_work_is_sized_and_judged_against_its_parent(repo, landdesk):
    repo.branch("parent", {"db.py": INJECTION})
    repo.branch("child", {"a": "1\n"}, start="parent")
    repo.branch("parent", {"b": "1\n"})
    child = landdesk.rows()["child"]
    assert (child["lines"], child["parent"], child["tier"]) == (1, "parent", "author")
    assert [finding["work"] for finding in landdesk.findings()] == ["parent"]
    repo.squash("parent")
    assert {name: row["lines"] for name, row in landdesk.rows().items()} == {"child": 1}


def test_a_backport_is_measured_against_its_release_branch(repo, landdesk):
    repo.branch("1.x", {"tax.py": numbered(l1="one")})
    repo.commit({"tax.py": numbered(l1="two")})
    repo.branch("backport", {"a": "1\n"}, start="1.x")
    row = landdesk.rows()["backport"]
    assert (row["base"], row["lines"], row["tier"]) == ("1.x", 1, "ready")


LANDINGS = {
    "merge": lambda repo: repo.git("merge", "-q", "--no-ff", "work"),
    "squash": lambda repo: repo.squash("work"),
    "rebase": lambda repo: repo.git("cherry-pick", "main..work"),
}


@pytest.mark.parametrize("land", LANDINGS)
@pytest.mark.parametrize("later", [numbered(l3="edited"), numbered(), None])
def test_landed_work_stays_off_until_it_gains_commits(repo, landdesk, land, later):
    repo.branch("work", {"cart.py": numbered(l3="a")}, "One")
    repo.branch("work", {"cart.py": numbered(l3="b"), "new": "1\n"}, "Two")
    repo.commit({"cart.py": numbered(l25="elsewhere")})
    LANDINGS[land](repo)
    repo.commit({"cart.py": later, "new": None})
    assert landdesk.rows() == {}
    repo.branch("work", {"more": "1\n2\n3\n"}, "Three")
    assert landdesk.rows()["work"]["lines"] == 3


def test_partly_landed_work_stays(repo, landdesk):
    repo.branch("work", {"cart.py": numbered(l3="a"), "tax.py": numbered(l3="a")})
    repo.commit({"cart.py": numbered(l3="a")})
    assert set(landdesk.rows()) == {"work"}


def test_a_fetch_finds_new_and_deleted_branches_and_a_failure_is_said(repo, tmp_path):
    repo.branch("doomed", {"a": "1\n"})
    clone = repo.clone(tmp_path / "clone")
    state = tmp_path / "state"
    lookout = Lookout(Project(str(clone.path), "shop"), Journal(state), Cache(state), False)
    repo.branch("fresh", {"b": "1\n"})
    repo.git("branch", "-D", "doomed")
    lookout.fetch()
    assert [row.work.name for row in lookout.look().rows] == ["fresh"]
    repo.squash("fresh")
    lookout.fetch()
    assert lookout.look().rows == []
    repo.path.rename(tmp_path / "moved")
    lookout.fetch()
    assert "Could not fetch origin" in lookout.look().problems[0]


def test_work_is_read_only_once_it_has_stopped_moving(repo, tmp_path, monkeypatch):
    state = tmp_path / "state"
    lookout = Lookout(Project(str(repo.path), "shop"), Journal(state), Cache(state), True)
    began = lookout.look().at
    repo.branch("search", {"db.py": INJECTION})
    for seconds, found in ((1, 0), (120, 0), (122, 1)):
        monkeypatch.setattr("time.time", lambda seconds=seconds: began + seconds)
        look = lookout.look()
        assert len(look.findings) == found
        assert look.rows[0].tier.name == "AUTHOR"


def test_a_lint_bot_does_not_become_the_owner(repo, landdesk):
    repo.branch("work", {"a": "1\n"}, author="Ben")
    repo.branch("work", {"a": "2\n"}, author="pre-commit-ci[bot]")
    assert landdesk.rows()["work"]["owner"] == "Ben"


@pytest.mark.parametrize("amended", [True, False])
def test_a_copy_checked_out_for_review_does_not_bring_landed_work_back(
    repo, landdesk, tmp_path, amended
):
    repo.branch("feat", {"cart.py": numbered(l3="first")})
    clone = repo.clone(tmp_path / "clone")
    clone.git("branch", "feat", "origin/feat")
    assert set(landdesk.rows("--repo", clone.path)) == {"feat"}
    if amended:
        repo.git("branch", "-D", "feat")
    head = repo.branch("feat", {"cart.py": numbered(l3="second")})
    clone.git("fetch")
    assert landdesk.rows("--repo", clone.path)["feat"]["head"] == head
    repo.squash("feat")
    repo.git("branch", "-D", "feat")
    clone.git("fetch", "--prune")
    assert landdesk.rows("--repo", clone.path) == {}
    clone.branch("feat", {"mine": "1\n"})
    assert set(landdesk.rows("--repo", clone.path)) == {"feat"}


def test_a_child_stays_a_child_when_its_parent_is_amended(repo, landdesk):
    old = repo.branch("parent", {"cart.py": numbered(l3="a"), "db.py": INJECTION})
    repo.branch("child", {"a": "1\n"}, start="parent")
    assert list(landdesk.rows()) == ["parent", "child"]
    repo.git("checkout", "-q", "parent")
    (repo.path / "cart.py").write_text(numbered(l3="b"))
    repo.git("rm", "-q", "db.py")
    repo.git("commit", "-qa", "--amend", "--no-edit")
    parent, child = landdesk.rows().values()
    assert (parent["tier"], child["tier"], child["lines"]) == ("ready", "author", 1)
    assert f"parent was rewritten: git rebase --onto parent {old[:9]}" in child["reasons"]
    assert landdesk.findings() == []


def test_a_conflict_in_landed_commits_gets_the_rebase_that_avoids_it(repo, landdesk):
    landed = repo.branch("work", {"cart.py": numbered(l3="a")})
    repo.squash("work")
    repo.commit({"cart.py": numbered(l3="later")})
    repo.branch("work", {"a": "1\n"})
    assert f"git rebase --onto main {landed[:9]}" in landdesk.text("forecast")


def test_a_base_with_an_unusual_name_is_found_from_a_feature_branch(repo, landdesk):
    repo.branch("feature", {"a": "1\n"})
    repo.git("branch", "-m", "main", "mainline")
    repo.git("checkout", "-q", "feature")
    assert landdesk.rows()["feature"]["base"] == "mainline"


def test_in_a_worktree_head_is_its_own_and_a_new_file_is_an_edit(repo, landdesk, tmp_path):
    repo.branch("search", {"db.py": INJECTION})
    repo.git("worktree", "add", "-q", tmp_path / "tree", "search")
    for what in ("HEAD", "main..HEAD"):
        assert landdesk.json("judge", what, "--repo", tmp_path / "tree")["findings"]
    (tmp_path / "tree/new.py").touch()
    assert "still working: uncommitted edits" in landdesk.rows()["search"]["reasons"]
