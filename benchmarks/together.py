"""Times check --together on a rename among 16 branches, beside checking every pair.

Given repositories, it times the landing order instead, beside one git process for each step.

Usage: python -m benchmarks.together [REPO...]
"""

import json
import os
import subprocess
import sys
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import LANDDESK, seconds, table_head, table_row
from bot.config.settings import Project
from bot.desk.lookout import Lookout
from bot.git.program import Git
from bot.journal.cache import Cache
from bot.journal.database import Journal
from bot.landing.order import landing
from bot.landing.readiness import in_turn, objection
from bot.runner.committing import IDENTITY
from tests.repos import Repo

BRANCHES = 16
CHECK = "sleep 0.5; python3 -B -m unittest -q"
"""The pause stands in for the rest of a small suite."""
PLACES = ((0, 1), (3, 11), (14, 15))
TEST = """import unittest, prices
class Test(unittest.TestCase):
    def test(self):
        self.assertEqual(prices.{}([1, 2]), 3)
"""


def build(folder, rename_at, call_at):
    """Padding makes each branch longer than the last, which fixes its place in the order."""
    repo = Repo.create(folder / "shop")
    library = "def {}(prices):\n    return sum(prices)\n"
    repo.commit({"prices.py": library.format("total"), "test_old.py": TEST.format("total")})
    changes = {
        rename_at: {"prices.py": library.format("sum_up"), "test_old.py": TEST.format("sum_up")},
        call_at: {"test_new.py": TEST.format("total")},
    }
    for place in range(BRANCHES):
        padding = {f"notes-{place}.txt": "line\n" * 10 * (place + 1)}
        repo.branch(f"w{place:02}", changes.get(place, {}) | padding)
    config = f'[projects.shop]\nrepo = "shop"\nchecks = {{ test = "{CHECK}" }}\n'
    (folder / "config.toml").write_text(config)
    return repo


def together(folder):
    command = [LANDDESK, "check", "--together", "--json"]
    env = os.environ | {"LANDDESK_HOME": str(folder)}
    return json.loads(subprocess.check_output(command, env=env, cwd=folder))


def every_pair(repo):
    """With plain git and no sandbox."""
    failing = []
    for pair in combinations([f"w{place:02}" for place in range(BRANCHES)], 2):
        repo.git("checkout", "-q", "--detach", pair[0])
        repo.git("merge", "-q", "--no-edit", pair[1])
        if subprocess.run(["sh", "-c", CHECK], cwd=repo.path, capture_output=True).returncode:
            failing += pair
    return failing


def show(*cells):
    print(table_row(*cells), flush=True)


def measure_search(folder, places):
    repo = build(folder, *places)
    where = " and ".join(str(place + 1) for place in places)
    guilty = [f"w{place:02}" for place in places]
    took, found = seconds(lambda _: together(folder), runs=1)
    show("`check --together`", where, found["runs"], f"{took:.1f}", found["culprits"] == guilty)
    if places == PLACES[-1]:
        took, failing = seconds(lambda _: every_pair(repo), runs=1)
        show("Every pair", where, BRANCHES * (BRANCHES - 1) // 2, f"{took:.1f}", failing == guilty)


def measure_order(path, state):
    lookout = Lookout(Project(path, "shop"), Journal(state), Cache(state), patient=False)
    look = lookout.look(everything=True, reads=False)
    works = [row.work for row in in_turn([row for row in look.rows if not objection(row)])]

    def cold(_):
        (state / "cache.db").unlink(missing_ok=True)
        return landing(lookout, look).names

    def step_by_step(scratch):
        objects = str(lookout.repository.git_dir / "objects")
        stores = {"GIT_OBJECT_DIRECTORY": scratch, "GIT_ALTERNATE_OBJECT_DIRECTORIES": objects}
        git, tip, order = Git(Path(path), stores | IDENTITY), look.trunk.head, []
        for work in (work for work in works if not work.parent or work.parent in order):
            if not (merged := git.run("merge-tree", tip, work.head)).status:
                tree = merged.out.decode().strip()
                tip = git.text("commit-tree", "-m", "-", "-p", tip, "-p", work.head, tree).strip()
                order.append(work.name)
        return order

    (ours, order), (theirs, expected) = seconds(cold), seconds(step_by_step)
    warm, _ = seconds(lambda _: landing(lookout, look))
    times = (f"{time:.2f}" for time in (theirs, ours, warm))
    show(Path(path).name, len(works), len(order), *times, order == expected)


if __name__ == "__main__":
    if repos := sys.argv[1:]:
        print(
            table_head(
                "Repository", "Tried", "In the order", "A process a step", "Cold", "Warm", "Same"
            )
        )
    else:
        print(table_head("Method", "Places", "Check runs", "Seconds", "Named correctly"))
    for case in repos or PLACES:
        with TemporaryDirectory() as scratch:
            if repos:
                measure_order(case, Path(scratch))
            else:
                measure_search(Path(scratch), case)
