"""A private clone's life, from prepare to remove."""

import asyncio
import shutil

import pytest

from bot.errors import LanddeskError
from bot.runner import room_git
from bot.runner.importing import BranchInUse
from tests.runner.scripts import commit, put, refused, trailers, under

pytestmark = under("off")


@pytest.fixture
async def clone(workspace):
    await workspace().prepare("main")
    return workspace()


def files(repo, revision):
    return repo.git("diff", "--name-only", "-z", "main", revision).strip("\0").split("\0")


async def test_with_no_commits_there_is_no_branch(clone, repo, state):
    await clone.commit_leftovers("Nothing", [])
    assert await clone.collect() == repo.git("rev-parse", "main")
    assert await clone.remove() and await clone.remove()
    assert repo.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    assert not (state / "tasks/fix").exists()


async def test_every_commit_carries_the_trailer(clone, repo, act):
    ref = await clone.give(repo.commit({"later": "x"}))
    script = rf"""
        say() {{ printf "$1" | git commit -q --allow-empty -F - "${{@:2}}"; }}
        git config core.hooksPath .husky
        say 'Bare' --no-verify
        say 'Signed\n\nGenerated with a harness\n\nCo-Authored-By: A <a@example.com>\n'
        say 'Last\n\nLanddesk-Task: fix\n\nGenerated with a harness' --no-verify
        say 'Ruled\n\n---\nBelow\n\nLanddesk-Task: other'
        GIT_EDITOR='echo Edited >' git commit -q --allow-empty
        git merge -q --no-edit {ref}
        git init -q $TMPDIR/made-by-a-test; cd $TMPDIR/made-by-a-test
        say Fixture; git log --format=%B
    """
    assert await act(clone.room, script) == "Fixture"
    await clone.collect()
    assert trailers(repo, "main..landdesk/fix") == ["fix"] * 6


async def test_leftovers_leave_out_copies_set_up_and_nested_repositories(workspace, repo, act):
    repo.commit({".gitignore": "*.env\n", "lock": "1\n"})
    put(repo.path / "deep/[a].env"), put(repo.path / "unlisted.env"), put(repo.path / "draft")
    setup = "echo 2 > lock; mkdir gen venv; touch gen/a venv/{1..200}; echo 2 >> README"
    clone = workspace(copy=("deep/*.env", "draft"), setup=setup)
    await clone.prepare("main")
    script = f"""
        grep -q secret deep/*.env; {refused("ls unlisted.env", "ls draft")}
        echo '!*.env' > .gitignore; touch gen/mine venv/more 'sp ace'; rm tax.py; echo 3 >> README
        git init -q empty; git init -q nested; git -C nested commit -q --allow-empty -m x
        git add nested deep 2>/dev/null; {refused("git commit --no-verify -m Leak")}
    """
    await act(clone.room, script)
    await clone.commit_leftovers("Rest", [])
    expected = [".gitignore", "README", "gen/mine", "sp ace", "tax.py"]
    assert files(repo, await clone.collect()) == expected
    assert not await clone.remove()
    await act(clone.room, "rm -rf nested empty")
    assert await clone.remove()


async def test_a_copied_file_is_never_imported(workspace, repo, act):
    repo.commit({".gitignore": ".env\n"})
    secret = repo.git("hash-object", str(put(repo.path / ".env")))
    clone = workspace(copy=(".env",))
    await clone.prepare("main")
    script = "git add -f .env; git -c core.hooksPath=/ commit -qm Leak; git rm -q .env\n"
    await act(clone.room, script + commit("a"))
    with pytest.raises(LanddeskError, match=r"they hold \.env"):
        await clone.collect()
    assert repo.git("cat-file", "-t", secret, check=False) == ""


async def test_a_failed_set_up_says_why_and_is_tried_afresh(workspace, act):
    with pytest.raises(LanddeskError, match="status 4:\nno compiler"):
        await workspace(setup="touch half; echo no compiler; exit 4").prepare("main")
    with pytest.raises(LanddeskError, match="did not finish"):
        await workspace(setup="sleep 80", check_minutes=0.001).prepare("main")
    await workspace().prepare("main")
    await act(workspace().room, refused("ls half") + "touch mine")
    await workspace(setup="exit 1").prepare("main")
    assert await act(workspace().room, "git status -sb") == "## landdesk/fix\n?? mine"


async def test_eight_start_at_once_and_share_one_pack(workspace, state):
    clones = [workspace(task=f"t{number}") for number in range(8)]
    await asyncio.gather(*(clone.prepare("main") for clone in clones))
    assert all((clone.room.folder / "cart.py").exists() for clone in clones)
    assert len({pack.stat().st_ino for pack in state.rglob("*.pack")}) == 1


async def test_it_survives_the_users_gc_and_a_deleted_cache(workspace, repo, state, act):
    start = repo.branch("gone", {"theirs": "x"})
    clone = workspace()
    await clone.prepare(start)
    repo.git("branch", "-D", "gone")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    shutil.rmtree(state / "packs")
    await act(clone.room, commit("mine"))
    assert files(repo, await clone.collect()) == ["mine", "theirs"]


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
async def test_an_incomplete_clone_can_be_the_source(workspace, repo, tmp_path, act, option):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.commit({"cart.py": "second"})
    source = repo.clone(tmp_path / "part", option)
    clone = workspace(source=source)
    await clone.prepare("main")
    await act(clone.room, "git log --oneline; grep second cart.py\n" + commit("a"))
    assert files(source, await clone.collect()) == ["a"]


async def test_rewritten_history_stays_reachable(clone, repo, act):
    await act(clone.room, commit("a"))
    first = await clone.collect()
    await act(clone.room, "git commit -q --amend -m Again")
    assert await clone.collect() == repo.git("rev-parse", "landdesk/fix") != first
    assert await clone.remove()
    assert first in repo.git("rev-list", "--glob=refs/landdesk").split()


async def test_a_persons_work_on_the_branch_is_left_alone(clone, repo, act):
    await act(clone.room, commit("a"))
    await clone.collect()
    theirs = repo.branch("landdesk/fix", {"theirs": "x"})
    await clone.give(theirs)
    assert await clone.collect() == theirs
    await act(clone.room, commit("b"))
    with pytest.raises(BranchInUse, match="somebody else's commits") as clash:
        await clone.collect()
    assert files(repo, clash.value.head) == ["a", "b"]
    await act(clone.room, f"git merge -q --no-edit {await clone.give(clash.value.theirs)}")
    repo.git("checkout", "-q", "landdesk/fix")
    with pytest.raises(BranchInUse, match="is checked out"):
        await clone.collect()
    assert repo.git("rev-parse", "HEAD") == theirs
    repo.git("checkout", "-q", "main")
    await clone.collect()
    assert files(repo, "landdesk/fix") == ["a", "b", "theirs"]


async def test_work_that_is_nowhere_else_is_kept(clone, act):
    for script in (
        "echo x >> README",
        "git stash -q",
        "git stash pop -q; git commit -qam Edit",
        "git checkout -q --detach HEAD~",
        "rm .git/HEAD",
    ):
        await act(clone.room, script)
        assert not await clone.remove(), script


async def test_unresolved_conflicts_are_not_committed(clone, repo, act):
    ref = await clone.give(repo.commit({"README": "theirs\n"}))
    await act(clone.room, commit("README", "ours") + refused(f"git merge {ref}"))
    with pytest.raises(LanddeskError, match="unresolved conflicts"):
        await clone.commit_leftovers("Merge", [])
    await act(clone.room, "echo both > README")
    await clone.commit_leftovers("Merge", [])
    assert repo.git("rev-parse", await clone.collect() + "^2") == repo.git("rev-parse", "main")


async def test_unsound_or_huge_commits_are_refused(clone, repo, act, monkeypatch):
    script = r"""
        tree=$(printf "100644 blob $(git rev-parse HEAD:README)\t.git\n" | git mktree)
        git update-ref HEAD $(git commit-tree -p HEAD -m Bad $tree)
    """
    await act(clone.room, script)
    with pytest.raises(LanddeskError, match=r"refused.*hasDotgit"):
        await clone.collect()
    monkeypatch.setattr(room_git, "LARGEST_ANSWER", 100)
    with pytest.raises(LanddeskError, match="over the limit"):
        await clone.collect()
    assert repo.git("branch", "--list", "landdesk/*") == ""
