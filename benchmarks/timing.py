"""What the benchmarks share: clocks, git as the yardstick, and tables."""

import json
import os
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

LANDDESK = Path(sys.executable).with_name("landdesk")
RUNS = 3
SAMPLED_PAIRS = 200
MERGE_TREE = ("merge-tree", "--name-only", "--no-messages", "-z")


class Timing(NamedTuple):
    wall: float
    cpu: float
    """With that of child processes."""

    def __str__(self):
        return f"{self.wall:.2f} ({self.cpu:.2f})"


def timed(work, runs=RUNS):
    """The median times of `work`, given an empty folder each time, and its last result."""
    times = []
    for _ in range(runs):
        with TemporaryDirectory() as scratch:
            began, used = time.perf_counter(), sum(os.times()[:4])
            result = work(scratch)
            times.append((time.perf_counter() - began, sum(os.times()[:4]) - used))
    return Timing(*map(statistics.median, zip(*times, strict=True))), result


def seconds(work, runs=RUNS):
    timing, result = timed(work, runs)
    return timing.wall, result


def landdesk(repo, home, command):
    arguments = [LANDDESK, command, "--all", "--json", "--repo", repo]
    clean = {"PATH": os.environ["PATH"], "HOME": home, "LANDDESK_HOME": home}
    return json.loads(subprocess.check_output(arguments, env=clean))


def merge_tree_in(repo):
    """Like Landdesk, it writes its objects outside the repository."""
    locate = ["git", "-C", repo, "rev-parse", "--path-format=absolute", "--git-path", "objects"]
    objects = subprocess.check_output(locate, text=True).strip()

    def merge_tree(scratch, *args, stdin=None):
        stores = {"GIT_OBJECT_DIRECTORY": scratch, "GIT_ALTERNATE_OBJECT_DIRECTORIES": objects}
        command = ["git", "-C", repo, *MERGE_TREE, *args]
        return subprocess.run(command, env=os.environ | stores, input=stdin, capture_output=True)

    return merge_tree


def git_per_pair(repo, pairs):
    """Extrapolated from a seeded sample."""
    sample = random.Random(0).sample(pairs, min(SAMPLED_PAIRS, len(pairs)))
    merge_tree = merge_tree_in(repo)
    timing, _ = timed(lambda scratch: [merge_tree(scratch, *pair) for pair in sample], runs=1)
    return Timing(*(seconds * len(pairs) / len(sample) for seconds in timing))


def table_head(*titles):
    return f"{table_row(*titles)}\n{'|---' * len(titles)}|"


def table_row(*cells):
    return "| " + " | ".join(map(str, cells)) + " |"
