"""Times forecast and desk against the same questions put to git, and compares the verdicts.

Usage: python benchmarks/speed.py REPO...
"""

import json
import os
import statistics
import subprocess
import sys
import time
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

LANDDESK = Path(sys.executable).with_name("landdesk")
RUNS = 3
MERGE_TREE = ("merge-tree", "--name-only", "--no-messages")


def landdesk(repo, home, command):
    arguments = [LANDDESK, command, "--all", "--json", "--repo", repo]
    return json.loads(subprocess.check_output(arguments, env=os.environ | {"LANDDESK_HOME": home}))


def git(repo, scratch, *args, stdin=None):
    """Like Landdesk, it writes its objects outside the repository."""
    objects = {"GIT_OBJECT_DIRECTORY": scratch, "GIT_ALTERNATE_OBJECT_DIRECTORIES": repo[1]}
    return subprocess.run(
        ["git", "-C", repo[0], *args], env=os.environ | objects, input=stdin, capture_output=True
    )


def seconds(work, runs=RUNS):
    """The median time of `work`, given an empty folder each time, and its last result."""
    times = []
    for _ in range(runs):
        with TemporaryDirectory() as scratch:
            began = time.perf_counter()
            result = work(scratch)
            times.append(time.perf_counter() - began)
    return statistics.median(times), result


def measure(path):
    locate = ["git", "-C", path, "rev-parse", "--path-format=absolute", "--git-path", "objects"]
    repo = path, subprocess.check_output(locate, text=True).strip()
    with TemporaryDirectory() as home:
        rows = landdesk(path, home, "desk")["rows"]
        warm_desk, _ = seconds(lambda _: landdesk(path, home, "desk"))
    cold_desk, _ = seconds(lambda home: landdesk(path, home, "desk"))
    cold_forecast, forecast = seconds(lambda home: landdesk(path, home, "forecast"))

    pairs = {(row["name"], row["base"]): (row["head"], row["base"]) for row in rows}
    for a, b in combinations(sorted(rows, key=lambda row: row["name"]), 2):
        if a["base"] == b["base"]:
            pairs[a["name"], b["name"]] = a["head"], b["head"]

    def pair_by_pair(scratch):
        merges = {names: git(repo, scratch, *MERGE_TREE, *pairs[names]) for names in pairs}
        return {names for names, merge in merges.items() if merge.returncode and merge.stdout}

    listing = "".join(f"{a} {b}\n" for a, b in pairs.values()).encode()
    per_pair, conflicts = seconds(pair_by_pair, runs=1)
    batch, _ = seconds(lambda tmp: git(repo, tmp, *MERGE_TREE, "--stdin", stdin=listing))
    found = {(collision["a"], collision["b"]) for collision in forecast["collisions"]}
    cells = (
        *(Path(path).name, len(rows), f"{per_pair:.2f}", f"{batch:.2f}"),
        f"{cold_forecast:.2f} ({per_pair / cold_forecast:.1f}×, {batch / cold_forecast:.1f}×)",
        f"{cold_desk:.2f} ({per_pair / cold_desk:.1f}×)",
        f"{warm_desk:.2f} ({per_pair / warm_desk:.1f}×)",
        f"{len(found ^ conflicts)} of {len(pairs):,}",
    )
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    print(
        "| Repository | Work | git per pair | git batch | `forecast`, cold | `desk`, cold"
        " | `desk`, warm | Verdicts that differ |\n" + "|---" * 8 + "|"
    )
    for given in sys.argv[1:]:
        measure(given)
