import asyncio
from functools import partial

import pytest

from bot.live import saves
from bot.runner.snapshot import of_worktree
from bot.runner.threads import in_thread


@pytest.fixture
async def following(repo):
    tasks = []

    def start(look_seconds):
        seen, take = asyncio.Queue(), partial(in_thread, of_worktree, repo.path)
        tasks.append(asyncio.create_task(saves.follow(repo.path, take, seen.put, look_seconds)))

        async def until(*paths):
            async with asyncio.timeout(20):
                while (await seen.get()).paths != set(paths):
                    pass

        return until

    yield start
    tasks[0].cancel()
    await asyncio.wait(tasks)


async def test_saves_are_noticed_in_new_folders_too(repo, following):
    until = following(look_seconds=3600)
    await until()
    (repo.path / "a/b").mkdir(parents=True)
    (repo.path / "first").touch()
    await until("first")
    (repo.path / "a/b/second").touch()
    await until("first", "a/b/second")


async def test_out_of_watches_it_says_so_once_and_keeps_looking(
    repo, following, monkeypatch, caplog
):
    def refuse(paths, *_):
        raise OSError(f"OS file watch limit reached. about {paths}")

    monkeypatch.setattr("watchfiles._rust_notify.RustNotify", refuse)
    until = following(look_seconds=0.01)
    for name in "ab":
        (repo.path / name).mkdir()
        (repo.path / name / "f").touch()
        await until(*{"a/f", f"{name}/f"})
    assert caplog.text.count("Cannot watch for saves (OS file watch limit reached)") == 1


def test_no_name_leads_out_of_the_folder(tmp_path):
    root = tmp_path / "clone"
    (root / "src").mkdir(parents=True)
    (tmp_path / "outside/deep").mkdir(parents=True)
    (root / "link").symlink_to(tmp_path / "outside")
    names = [".", "./src", "link", "link/deep", "..", "src/../..", str(tmp_path / "outside")]
    assert saves.real_folders(root, names) == {str(root), str(root / "src")}
