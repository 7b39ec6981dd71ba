"""What a pass asks of git and of the cache, and what it says when git fails."""

import sqlite3

import pytest

from bot.git.program import Git, GitError
from bot.journal import cache
from bot.journal.cache import Cache
from tests.forecast.engine import UNKNOWN, engine_and_pairs, gits_verdicts, verdicts
from tests.forecast.histories import MOVES, TEXT, History
from tests.repos import Repo, numbered


@pytest.fixture
def asked(monkeypatch):
    """Each call to git as (arguments, input)."""
    calls, run = [], Git.run

    def spy(git, *args, stdin=b""):
        calls.append((args, stdin.decode()))
        return run(git, *args, stdin=stdin)

    monkeypatch.setattr(Git, "run", spy)
    return calls


def test_an_idle_pass_asks_git_nothing_even_after_a_restart(tmp_path, asked):
    folder = History(1, MOVES, files=5, branches=8).write(tmp_path / "shop")
    running, pairs = engine_and_pairs(folder, Cache(tmp_path))
    restarted, _ = engine_and_pairs(folder, Cache(tmp_path))
    first = verdicts(running, pairs)
    asked.clear()
    assert verdicts(running, pairs) == verdicts(restarted, pairs) == first
    assert asked == []


def test_a_moved_branch_costs_only_its_own_pairs(tmp_path, asked, monkeypatch):
    folder = History(1, TEXT, files=2, branches=12).write(tmp_path / "shop")
    engine, pairs = engine_and_pairs(folder, Cache(tmp_path))
    moved = Repo(folder).git("rev-parse", "b5")
    engine.among([pair for pair in pairs if moved not in pair])
    asked.clear()
    connections, connect = [], sqlite3.connect
    monkeypatch.setattr(
        sqlite3, "connect", lambda *a, **k: connections.append(a) or connect(*a, **k)
    )
    assert verdicts(engine, pairs) == gits_verdicts(folder, pairs)
    merges = [line for args, text in asked if "merge-tree" in args for line in text.splitlines()]
    assert all(moved in line for line in merges)
    assert 0 < len(asked) <= 6
    assert len(connections) == 2


def test_a_missing_object_makes_only_its_pairs_unknown(repo, tmp_path):
    broken, one, other = (repo.branch(name, {"cart.py": numbered(l3=name)}) for name in "abc")
    blob = repo.git("rev-parse", "a:cart.py")
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    engine, _ = engine_and_pairs(repo.path, Cache(tmp_path))
    pairs = [(broken, one), (one, other)]
    assert list(verdicts(engine, pairs).values()) == [UNKNOWN, ["cart.py"]]


def test_a_git_that_does_not_answer_is_unknown_and_is_asked_again(tmp_path, monkeypatch):
    def hang(*_, **__):
        raise GitError("git gave no answer")

    folder = History(1, TEXT, files=2, branches=4).write(tmp_path / "shop")
    engine, pairs = engine_and_pairs(folder, Cache(tmp_path))
    with monkeypatch.context() as patch:
        patch.setattr(Git, "run", hang)
        paths, unknown = engine.among(pairs)
    assert (paths, set(unknown.values())) == ({}, {"git gave no answer"})
    assert verdicts(engine, pairs) == gits_verdicts(folder, pairs)


def test_the_users_own_attributes_file_is_part_of_the_rules(repo, tmp_path):
    pair = tuple(repo.branch(name, {"cart.py": numbered(l3=name)}) for name in "ab")
    kept = Cache(tmp_path)
    assert engine_and_pairs(repo.path, kept)[0].among([pair]) == ({pair: ["cart.py"]}, {})
    (tmp_path / "home/.config/git").mkdir(parents=True)
    (tmp_path / "home/.config/git/attributes").write_text("*.py merge=union\n")
    assert engine_and_pairs(repo.path, kept)[0].among([pair]) == ({}, {})


def test_answers_that_nobody_asks_for_leave_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MOST_SPARE", 2)
    kept, computed = Cache(tmp_path), []
    for key in (1, 1, 2, 3, 4, 1):
        kept.held("kind", [key], lambda new: computed.extend(new) or dict.fromkeys(new))
    assert computed == [1, 2, 3, 4, 1]
