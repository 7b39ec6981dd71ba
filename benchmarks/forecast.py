"""Times the forecast against the same questions put to git, and compares the answers.

Usage: python -m benchmarks.forecast REPO...

Every local branch is paired with every other, so the base should be one of them.
"""

import random
import statistics
import sys
import time
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import git_per_pair, landdesk, merge_tree_in, table_head, table_row, timed
from bot.forecast.conflicts import Conflicts
from bot.git.history import Graph, common_ancestor
from bot.git.merges import merge_rules
from bot.git.repository import Repository
from bot.journal.cache import Cache
from tests.forecast.engine import read_batch, verdicts

MOVES = 11


def engine(repository, folder, tips):
    graph = Graph(repository.git, tips, common_ancestor(repository.git, tips))
    rules = merge_rules(repository, repository.settings())
    return Conflicts(repository, Cache(Path(folder)), graph, rules)


def one_branch_moved(repository, tips):
    """Median milliseconds for a pass over all pairs after a branch gains its last commit."""
    base = repository.commit("HEAD")
    graph = Graph(repository.git, tips, common_ancestor(repository.git, tips))
    before = {tip: graph.commits[tip].parents[0] for tip in tips if tip != base}
    movable = [t for t, old in before.items() if old not in tips and not graph.reaches(base, old)]
    waiting = {tip: before[tip] for tip in random.Random(0).sample(movable, MOVES)}
    times = []
    with TemporaryDirectory() as folder:
        conflicts = engine(repository, folder, [*tips, *waiting.values()])
        for moved in (None, *waiting):
            waiting.pop(moved, None)
            pairs = list(combinations([waiting.get(tip, tip) for tip in tips], 2))
            began = time.perf_counter()
            conflicts.among(pairs)
            times.append(time.perf_counter() - began)
    return 1000 * statistics.median(times[1:])


def measure(path):
    """A row for each of the two tables."""
    repository = Repository(Path(path))
    listing = repository.git.text("for-each-ref", "--format=%(objectname)", "refs/heads/")
    tips = list(dict.fromkeys(listing.split()))
    pairs = list(combinations(tips, 2))
    merge_tree, asked = merge_tree_in(path), "".join(f"{a} {b}\n" for a, b in pairs).encode()

    per_pair = git_per_pair(path, pairs)
    batch, output = timed(lambda scratch: merge_tree(scratch, "--stdin", stdin=asked), runs=1)
    cold, found = timed(lambda folder: verdicts(engine(repository, folder, tips), pairs))
    moved = one_branch_moved(repository, tips)
    whole, printed = timed(lambda home: landdesk(path, home, "forecast"))

    expected = read_batch(pairs, output.stdout)
    differing = sum(found[pair] != expected[pair] for pair in pairs)
    conflicting = sum(paths is not None for paths in expected.values())
    name = Path(path).name
    return (
        table_row(
            *(name, per_pair, batch, cold),
            *(f"{per_pair.wall / cold.wall:.0f}×", f"{batch.wall / cold.wall:.1f}×"),
            *(f"{moved:.0f} ms", f"{differing} of {len(pairs):,} ({conflicting:,})"),
        ),
        table_row(
            name, whole, f"{batch.wall / whole.wall:.1f}×", f"{len(printed['collisions']):,}"
        ),
    )


if __name__ == "__main__":
    engine_rows, process_rows = zip(*map(measure, sys.argv[1:]), strict=True)
    engine_head = table_head(
        *("Repository", "git per pair", "git batch", "Engine, cold", "Against per pair"),
        *("Against batch", "One branch moved", "Pairs that differ (that conflict)"),
    )
    process_head = table_head("Repository", "`forecast --all`, cold", "Against batch", "Collisions")
    print(engine_head, *engine_rows, "", process_head, *process_rows, sep="\n")
