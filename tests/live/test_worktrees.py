"""People's uncommitted edits, as a shell shows them."""

import asyncio
import os

import pytest

from bot.config.settings import Project
from bot.desk.lookout import Lookout
from bot.journal.cache import Cache
from bot.journal.database import Journal
from bot.live.saves import real_folders
from bot.runner import snapshot
from bot.runner.snapshot import of_worktree
from tests.repos import DAY, INJECTION, Repo, numbered
from tests.test_promises import contents


@pytest.fixture
def tree(repo, tmp_path):
    repo.git("worktree", "add", "-q", "-b", "typing", tmp_path / "tree")
    return Repo(tmp_path / "tree")


def test_edits_with_no_commit_collide_by_line_and_leave_no_trace(repo, tree, landdesk, tmp_path):
    repo.branch("done", {"cart.py": numbered(l3="a", l20="same"), "new.py": "a\n"})
    repo.git("config", "core.splitIndex", "true")
    tree.git("update-index", "--split-index")
    (tree.path / "cart.py").write_text("top\n" + numbered(l3="b", l4="b", l20="same"))
    (tree.path / "new.py").write_text(INJECTION)
    (repo.path / ".git/worktrees/tree/index.lock").touch()
    before = contents(repo.path), contents(tree.path)

    said = landdesk.text("forecast")
    assert "done and typing (uncommitted) collide in cart.py and new.py" in said
    assert "cart.py: line 3 in done; lines 4–5 in typing" in said
    assert "new.py: line 1 in done; lines 1–2 in typing" in said
    assert {name: row["tier"] for name, row in landdesk.rows().items()} == {
        "done": "ready",
        "typing": "author",
    }
    assert "1 commit" not in landdesk.text("show", "typing")
    assert "no commits yet" in landdesk("diff", "typing").err
    assert (contents(repo.path), contents(tree.path)) == before
    assert not any(b"SELECT * FROM t " in f.read_bytes() for f in (tmp_path / "state").iterdir())


def test_an_edit_does_not_end_a_committed_collision_or_change_who_gives_way(repo, tree, landdesk):
    tree.commit({"cart.py": numbered(l3="b")})
    repo.branch("newer", {"cart.py": numbered(l3="a"), "tax.py": numbered(l9="a")})
    (tree.path / "cart.py").write_text(numbered())
    (tree.path / "tax.py").write_text(numbered(l9="b"))
    (found,) = landdesk.json("forecast")["collisions"]
    assert (found["paths"], found["uncommitted"]) == (["cart.py", "tax.py"], ["typing"])


def test_past_the_limit_only_its_own_row_is_in_doubt(repo, tree, landdesk):
    repo.branch("done", {"a": "1\n"})
    with (tree.path / "dump.sql").open("w") as file:
        file.truncate(snapshot.MOST_MIB * 2**20 + 1)
    rows = landdesk.rows()
    assert rows["done"]["tier"] == "ready"
    assert any("unknown" in why and "over 32 MiB" in why for why in rows["typing"]["reasons"])


def test_an_abandoned_worktree_is_not_work(tree, landdesk):
    (tree.path / "notes").write_text("old\n")
    then = (tree.path / "notes").stat().st_mtime - 15 * DAY
    os.utime(tree.path / "notes", (then, then))
    assert (list(landdesk.rows()), list(landdesk.rows("--all"))) == ([], ["typing"])


def test_ignored_and_sparse_files_are_no_edits_and_are_not_watched(tree):
    tree.commit({".gitignore": "build\n", "in/a": "1\n", "out/b": "1\n"})
    tree.git("sparse-checkout", "set", "--sparse-index", "in")
    for folder in ("build/x", "node_modules/x", "empty/deep", "empty/build"):
        (tree.path / folder).mkdir(parents=True)
    (tree.path / "build/x/file").touch()
    (tree.path / "node_modules/x/file").touch()
    assert of_worktree(tree.path).is_clean
    (tree.path / "in/a").unlink()
    taken = of_worktree(tree.path)
    assert taken.paths == {"in/a"}
    watched = {os.path.relpath(path, tree.path) for path in real_folders(tree.path, taken.folders)}
    assert watched == {".", "in", "empty", "empty/deep"}


def test_a_filter_is_applied_and_lfs_is_given_a_store_elsewhere(repo, tree, tmp_path):
    told = tmp_path / "told"
    repo.git("config", "filter.lfs.clean", f"git config lfs.storage > {told}; tr a-z A-Z")
    tree.commit({".gitattributes": "*.bin filter=lfs\n", "a.bin": "same\n"})
    (tree.path / "a.bin").write_text("SAME\n")
    assert of_worktree(tree.path).is_clean
    assert told.read_text().endswith("/lfs\n")
    assert str(repo.path) not in told.read_text()


def test_a_rebase_is_no_edit_and_a_merge_counts_as_made(repo, tree, landdesk):
    tree.commit({"cart.py": numbered(l3="b")})
    repo.commit({"cart.py": numbered(l3="base"), "tax.py": numbered(l3="base")})
    tree.git("rebase", "main", check=False)
    assert of_worktree(tree.path).is_clean
    tree.git("rebase", "--abort")
    tree.git("merge", "main", check=False)
    (tree.path / "tax.py").write_text(numbered(l3="on top of the base"))
    (found,) = landdesk.json("forecast")["collisions"]
    assert (found["paths"], found["uncommitted"]) == (["cart.py"], [])


async def test_an_idle_look_takes_no_snapshot_and_merges_nothing(repo, tree, tmp_path, monkeypatch):
    repo.branch("done", {"cart.py": numbered(l3="a")})
    state, cued = tmp_path / "state", asyncio.Event()
    lookout = Lookout(Project(str(repo.path), "shop"), Journal(state), Cache(state), False)
    following = asyncio.create_task(lookout.edits.worktrees.follow(cued.set, 3600))
    (tree.path / "cart.py").write_text(numbered(l3="b"))
    await asyncio.to_thread(lookout.look)
    await cued.wait()
    monkeypatch.setattr("bot.live.worktrees.of_worktree", None)
    monkeypatch.setattr("bot.forecast.conflicts.Conflicts.among", None)
    assert lookout.look().forecast.collisions[0].uncommitted == ("typing",)
    following.cancel()
    await asyncio.wait([following])
