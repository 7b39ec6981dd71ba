import asyncio

import pytest

from bot.checks.standing import Outcome, Standing
from bot.runner.importing import TaskBranch
from bot.upgrades.bump import Bump
from tests.upgrades.conftest import GREEN, names

RED = Standing("red", (Outcome("test", "red", "1 failed"),))
UNKNOWN = Standing("unknown", (Outcome("test", "unknown", reason="pip failed."),), reason="No pip.")


def bump(name, wanted="1.0.1", file="requirements.txt"):
    return Bump(file, "PyPI", name, "1.0.0", wanted, "patch" if "1.0." in wanted else "minor")


@pytest.fixture
def start(repo):
    return repo.commit({"requirements.txt": "".join(f"{name}==1.0.0\n" for name in "abcd")})


def branches(repo):
    return repo.git("for-each-ref", "--format=%(refname)", "refs/heads/landdesk", "refs/landdesk")


async def test_what_breaks_is_dropped_and_the_rest_committed(upgrader, repo, start):
    def judge(commit):
        pins = upgrader.show("requirements.txt", commit)
        return RED if "d==1.0.1" in pins else UNKNOWN if "a==1.1.0" in pins else GREEN

    applied = await upgrader.apply(
        [bump("a", "1.1.0"), bump("b", "1.1.0"), *map(bump, "abcd")], judge
    )
    assert [(str(d.bump), d.why, d.output) for d in applied.dropped] == [
        ("d 1.0.0 → 1.0.1", "test went red.", "1 failed"),
        ("a 1.0.0 → 1.1.0", "test no longer runs: pip failed.", ""),
    ]
    assert applied.kept == (*map(bump, "abc"), bump("b", "1.1.0"))
    assert upgrader.show("requirements.txt") == "a==1.0.1\nb==1.1.0\nc==1.0.1\nd==1.0.0"
    shape = "--format=%an: %s, %(trailers:key=Landdesk-Task,valueonly,separator=)"
    assert repo.git("log", shape, "main..landdesk/bump").splitlines() == [
        "Landdesk: Bump b to 1.1.0, bump",
        "Landdesk: Take patch releases of 3 dependencies, bump",
    ]
    assert set(repo.git("rev-list", "main..landdesk/bump").split()) < set(upgrader.checked)
    # The start, all four, two, three, and each minor.
    assert len(upgrader.checked) == 6
    assert (applied.note, repo.git("status", "--porcelain")) == ("", "")


async def test_a_red_start_commits_nothing(upgrader, repo, start):
    applied = await upgrader.apply([bump("a")], lambda _: RED)
    assert (applied.head, applied.kept, applied.dropped, branches(repo)) == (start, (), (), "")
    assert "already red: test" in applied.note


async def test_untested_bumps_keep_every_other_byte(upgrader, repo):
    text = "\ufeffA[x] == 1.0.0 ; os_name!='nt'  # a==1.0.0\r\naa==1.0.0\r\n"
    files = {"requirements.txt": text.encode("utf-16-le"), "requirements-dev.txt": text.encode()}
    repo.commit(files)
    applied = await upgrader.apply([bump("a", file=file) for file in files], lambda _: UNKNOWN)
    assert applied.note == "The bumps are untested. No pip."
    repo.git("merge", "-q", "landdesk/bump")
    for file, codec in zip(files, ("utf-16-le", "utf-8"), strict=True):
        assert (repo.path / file).read_bytes().decode(codec) == text.replace("== 1.0.0", "== 1.0.1")


async def test_cancelled_then_killed_then_run_again(upgrader, repo, start, monkeypatch):
    async def cancelled(commit, paths):
        raise asyncio.CancelledError

    with pytest.raises(asyncio.CancelledError):
        await upgrader.apply([bump("a")], check=cancelled)
    assert branches(repo) == ""
    (upgrader.state / "upgrades/bump/scratch/room/work").mkdir(parents=True)
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr(TaskBranch, "move", lambda *_: 1 / 0)
        await upgrader.apply([bump("a")])
    applied = await upgrader.apply([bump("a")], check=cancelled)
    assert names(applied.kept) == ["a 1.0.0 → 1.0.1"]
    assert repo.git("rev-parse", "landdesk/bump") == applied.head
    assert not (upgrader.state / "upgrades/bump/scratch").exists()


async def test_a_missing_manager_drops_its_bumps(upgrader, repo, start, tmp_path, monkeypatch):
    # As a version manager's shim answers, since the real program may be installed here.
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/pip-compile").write_text("#!/bin/sh\nexit 127\n")
    (tmp_path / "bin/pip-compile").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    compiled = "#    pip-compile\na==1.0.0\nb==1.0.0\n"
    head = repo.commit({"requirements.txt": compiled, "requirements.in": "a\nb\n"})
    applied = await upgrader.apply([bump("a"), bump("b")])
    assert [d.why for d in applied.dropped] == ["pip-compile is not installed here."] * 2
    assert (applied.head, branches(repo)) == (head, "")
