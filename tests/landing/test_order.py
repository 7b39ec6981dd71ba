"""The landing order, by its rules and against real merges."""

import random

import pytest

from bot.git.program import GitError
from bot.git.repository import Repository
from bot.landing.merger import merging
from tests.repos import INJECTION, numbered
from tests.runner.needs import slow
from tests.test_forecast import random_change


def left_out(forecast):
    return {one["name"]: (one["by"], *one["blockers"]) for one in forecast["left_out"]}


def test_each_piece_left_out_is_told_what_blocks_it(repo, landdesk):
    repo.branch("behind", {"tax.py": numbered(l3="a")})
    repo.commit({"tax.py": numbered(l3="base")})
    repo.branch("first", {"cart.py": numbered(l3="a", l20="a")})
    repo.branch("second", {"cart.py": numbered(l3="b")})
    repo.branch("on-first", {"one": "1\n"}, start="first")
    repo.branch("on-second", {"two": "2\n"}, start="second")
    repo.branch("unsafe", {"db.py": INJECTION})
    before = repo.git("count-objects"), repo.git("for-each-ref")
    assert "unsafe" in landdesk.json("forecast")["order"]  # Nothing has read it yet.
    assert "These 2 merge together" in landdesk.text("desk")
    forecast = landdesk.json("forecast")
    assert forecast["order"] == ["first", "on-first"]
    assert left_out(forecast) == {
        "behind": ("base", "main"),
        "second": ("piece", "first"),
        "on-second": ("parent", "second"),
        "unsafe": ("not-ready",),
    }
    assert (repo.git("count-objects"), repo.git("for-each-ref")) == before


def test_three_that_merge_in_pairs_may_not_merge_together(repo, landdesk):
    repo.commit({"lib/a": numbered(l1="a"), "lib/b": numbered(9).upper()})
    for name in "ab":
        text = (repo.path / "lib" / name).read_text()
        repo.branch(f"move-{name}", {f"lib/{name}": None, f"moved/{name}": text})
    repo.branch("add", {"lib/c": "new\n"})
    (together,) = landdesk.json("desk")["together"]
    forecast = landdesk.json("forecast")
    assert forecast["collisions"] == []
    assert together["order"] == forecast["order"] == ["move-a", "move-b"]
    assert left_out(forecast) == {"add": ("combination",)}
    assert "Not with them: add" in landdesk.text("desk")


def test_a_pair_that_git_cannot_merge_spoils_no_other(repo):
    head = repo.branch("one", {"one": "1\n"})
    unrelated = repo.git("commit-tree", "-m", "Apart", "main^{tree}")
    with merging(Repository(repo.path)) as merger:
        tip = merger.merge(repo.git("rev-parse", "main"), head).commit
        with pytest.raises(GitError, match="unrelated"):
            merger.merge(tip, unrelated)
        assert merger.merge(tip, head).commit


@slow
@pytest.mark.parametrize("seed", range(3))
def test_git_merges_the_order_and_nothing_that_was_left_out(repo, landdesk, seed):
    chance = random.Random(seed)
    paths = [f"{folder}/{letter}" for folder in ("lib", "app") for letter in "ab"]
    repo.commit({path: numbered(6).replace("line", path) for path in paths})
    for name in (f"w{number:02}" for number in range(14)):
        repo.branch(name, random_change(chance, repo, name), name)
    forecast = landdesk.json("forecast")
    assert len(forecast["order"]) > 2 and forecast["left_out"]
    for name in forecast["order"]:
        repo.git("merge", "-q", "--no-edit", name)
    for one in forecast["left_out"]:
        sides = one["name"], (one["blockers"] or ["main"])[0]
        assert "CONFLICT" in repo.git("merge-tree", *sides, check=False)
