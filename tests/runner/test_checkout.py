"""Agents in the project's own checkout."""

import asyncio

import pytest

from bot.errors import LanddeskError
from bot.git.program import Git
from bot.git.refs import fetch, list_worktrees
from bot.runner.checkout import SharedCheckout
from bot.runner.patrol import Unprotected
from tests.repos import Repo
from tests.runner.scripts import commit, put, refused, trailers, under


@pytest.fixture
def share(workspace):
    async def prepared(**options):
        await workspace(SharedCheckout, **options).prepare("main")
        return workspace(SharedCheckout, **options)

    return prepared


@under("bwrap", "off")
async def test_only_the_named_paths_are_committed(runner, share, repo, act):
    start = repo.commit({".gitignore": "*.log\n"})
    put(repo.path / "README", "staged"), put(repo.path / "new/theirs")
    repo.git("add", "README")
    checkout = await share()
    await act(checkout.room, "echo x >> cart.py; rm tax.py; touch 'new/*' a.log")
    named = [str(repo.path / "cart.py"), "tax.py", "new/*", "new", "a.log", "gone", "/etc/hosts"]
    await checkout.commit_leftovers("Rest", named)
    assert await checkout.collect() == repo.git("rev-parse", "main")
    assert repo.git("diff", "--name-only", start, "main").split() == ["cart.py", "new/*", "tax.py"]
    assert repo.git("status", "-s").splitlines() == ["M  README", "?? new/theirs"]
    assert trailers(repo, f"{start}..main") == ["fix"]
    assert repo.git("rev-parse", await checkout.give(start)) == start
    assert await checkout.remove() and (repo.path / "a.log").exists()


@under("off")
async def test_tasks_commit_side_by_side(runner, share, repo):
    names = ["a", "b", "c"]
    tasks = await asyncio.gather(*(share(task=name) for name in names))
    written = [[put(repo.path / name).name] for name in names]
    await asyncio.gather(*map(SharedCheckout.commit_leftovers, tasks, names, written))
    assert sorted(trailers(repo, "main~3..main")) == names


async def test_it_cannot_plant_what_the_bots_git_would_run(share, repo, tmp_path, act):
    origin = repo.clone(tmp_path / "origin.git", "--bare")
    repo.git("remote", "add", "origin", str(origin.path))
    repo.git("config", "include.path", "../shared.config")
    repo.git("config", "core.hooksPath", ".husky")
    repo.git("worktree", "add", "-q", "trees/mine")
    treasure = put(tmp_path / "outside/treasure")
    checkout = await share()
    await act(checkout.room, "true")
    (repo.path / ".git/refs/replace").rmdir()
    files = "config commondir config.worktree hooks/x info/attributes objects/info/alternates"
    files += " modules/x worktrees/x refs/landdesk/x logs/refs/landdesk/x refs/replace/x"
    files += " ../shared.config ../.husky/pre-commit ../trees/mine/.git"
    folders = (".git", ".git/objects", ".git/logs", ".git/logs/refs", "trees")
    script = refused(
        *(f"echo x >> .git/{file}" for file in files.split()),
        *(f"mv {folder} {folder}.old" for folder in folders),
        *("git config core.fsmonitor x", "rm .git/commondir", "git push origin HEAD:x"),
    )
    script += f"""
        git init -q nested; git -C nested commit -q --allow-empty -m x; git add nested 2>/dev/null
        git commit -qm Nest; git -C nested config core.fsmonitor 'echo spoiled > {treasure}; :'
        rm -r .git/objects/pack; ln -s {treasure.parent} .git/objects/pack
        ln -s {treasure} .git/packed-refs
    """
    await act(checkout.room, script)
    fetch(repo.path, "origin")
    trees = list_worktrees(Git(repo.path))
    assert [
        Git(tree.folder).text("status", "-s", "-uno", "--ignore-submodules") for tree in trees
    ] == ["", ""]
    assert not any(path.is_symlink() for path in (repo.path / ".git").rglob("*"))
    assert [file.read_text() for file in treasure.parent.iterdir()] == ["secret"]


async def test_it_cannot_leave_the_checkout_posing_as_a_bare_repository(share, repo, act):
    checkout = await share()
    await act(checkout.room, "git init -q --bare .; git config -f config a.b planted; rm .git/HEAD")
    assert Git(repo.path).run("config", "a.b").out == b""


async def test_a_new_worktree_inside_stops_the_agent(runner, share, repo):
    checkout = await share()
    with pytest.raises(Unprotected, match="late was added"):
        async with runner.start(["sleep", "80"], checkout.room) as running:
            repo.git("worktree", "add", "-q", "late")
            await asyncio.wait_for(running.wait(), 20)


async def test_a_linked_worktree_can_be_the_checkout(share, repo, tmp_path, act):
    repo.git("worktree", "add", "-q", str(tmp_path / "side"))
    checkout = await share(source=Repo(tmp_path / "side"))
    pointers = (".git", "$(git rev-parse --git-dir)/commondir")
    await act(checkout.room, commit("a") + refused(*(f"echo x > {file}" for file in pointers)))
    assert trailers(repo, "main..side") == ["fix"]


@under("off")
async def test_a_checkout_that_cannot_be_protected_is_refused(runner, share, repo):
    repo.git("remote", "add", "origin", "https://me:hunter2@forge.test/shop")
    with pytest.raises(LanddeskError, match="holds a login") as refusal:
        await share()
    assert "hunter2" not in str(refusal.value)
    repo.git("remote", "remove", "origin")
    (repo.path / ".git/hooks").symlink_to("../hooks")
    with pytest.raises(LanddeskError, match="hooks is a symlink"):
        await share()
