"""The forecast, by its rules and against the installed git."""

import random
import re
import subprocess
from itertools import combinations

import pytest

from tests.repos import numbered


def collisions(landdesk):
    return {(c["a"], c["b"]): c for c in landdesk.json("forecast")["collisions"]}


def test_the_unfinished_side_gives_way_else_the_newer(repo, landdesk):
    repo.branch("first", {"cart.py": numbered(l3="a")})
    repo.branch("second", {"cart.py": numbered(l3="b")})
    repo.branch("apart", {"cart.py": numbered(l20="c")})
    (found,) = collisions(landdesk).values()
    assert (found["paths"], found["gives_way"], found["via_base"]) == (["cart.py"], "second", False)
    assert sorted(landdesk.json("forecast")["order"]) == ["apart", "first"]
    repo.branch("first", {"x": "1\n"}, "wip: more")
    assert collisions(landdesk)["first", "second"]["gives_way"] == "first"


def test_a_conflict_with_the_base_is_told_once_as_that_ones_problem(repo, landdesk):
    repo.branch("behind", {"cart.py": numbered(l3="a")})
    repo.commit({"cart.py": numbered(l3="base")})
    repo.branch("bystander", {"cart.py": numbered(l3="base", l20="b")})
    repo.branch("rival", {"cart.py": numbered(l3="c")})
    found = collisions(landdesk)
    assert {pair: c["via_base"] for pair, c in found.items()} == {
        ("behind", "main"): False,
        ("behind", "bystander"): True,
        ("behind", "rival"): False,
    }
    assert found["behind", "bystander"]["gives_way"] == "behind"
    assert landdesk.rows()["bystander"]["reasons"] == ["no checks", "rules only"]


def test_a_lock_file_conflict_is_a_note(repo, landdesk):
    repo.branch("one", {"package-lock.json": "1\n"})
    repo.branch("two", {"package-lock.json": "2\n"})
    assert [row["tier"] for row in landdesk.rows().values()] == ["ready", "ready"]
    assert "generated files clash with one in package-lock.json" in landdesk.text()


def test_changing_the_merge_rules_changes_the_verdict(repo, landdesk):
    repo.branch("one", {"README": numbered(l1="a")})
    repo.branch("two", {"README": numbered(l1="b")})
    assert collisions(landdesk)
    (repo.path / ".gitattributes").write_text("README merge=union\n")
    assert not collisions(landdesk)


def random_change(chance, repo, name):
    files = repo.git("ls-files").split("\n")
    victim = chance.choice(files)
    lines = (repo.path / victim).read_text().splitlines(keepends=True)
    lines[chance.randrange(len(lines))] = name + "\n"
    folder = chance.choice(["lib", "app"])
    moves = {f"moved/{f[4:]}": (repo.path / f).read_text() for f in files if f[:4] == f"{folder}/"}
    return chance.choice(
        [
            *[{victim: "".join(lines)}] * 4,
            {victim: None},
            {victim: None, f"renamed-{chance.randrange(2)}": (repo.path / victim).read_text()},
            {f"{folder}/new": name + "\n"},
            {folder: None, **moves} if moves else {f"{name}.txt": "1\n"},
            {} if (repo.path / "t").exists() else {chance.choice(["t", "t/a"]): name + "\n"},
        ]
    ) | {f"{name}.txt": name + "\n"}


@pytest.mark.parametrize("seed", range(4))
def test_every_verdict_is_gits(repo, landdesk, seed):
    chance = random.Random(seed)
    paths = [f"{folder}/{letter}" for folder in ("lib", "app") for letter in "ab"]
    repo.commit({path: numbered(6).replace("line", path) for path in paths})
    names = [f"w{number:02}" for number in range(14)]
    for name in names:
        if chance.random() < 0.3:
            repo.commit(random_change(chance, repo, f"before-{name}"))
        repo.branch(name, random_change(chance, repo, name), name)
    forecast = {pair: c["paths"] for pair, c in collisions(landdesk).items()}

    expected = {}
    for pair in [*combinations(names, 2), *((name, "main") for name in names)]:
        command = ["git", "merge-tree", "--name-only", "--no-messages", *pair]
        merged = subprocess.run(command, cwd=repo.path, capture_output=True, text=True)
        if merged.returncode:
            expected[pair] = sorted({re.sub("~.*", "", p) for p in merged.stdout.split()[1:]})
    assert expected
    assert forecast == expected
