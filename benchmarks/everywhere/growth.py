"""What a longer journal and more branches cost, and the desk against asking git."""

import subprocess
import sys
from statistics import median

from benchmarks.everywhere.commands import Times
from benchmarks.everywhere.project import commit, remote_branches
from benchmarks.everywhere.report import table, target
from benchmarks.everywhere.script import VIEWS
from benchmarks.everywhere.stage import staged
from benchmarks.timing import LANDDESK, merge_tree_in, seconds

SURFACES = {"slack": 9, "shell": 3}
"""With the number of runs on each."""
HEAVY = {"slack_bolt", "slack_sdk", "discord", "aiohttp", "anthropic", "acp", "matplotlib"}


async def journal(source):
    medians = []
    for events in (100_000, 1_000_000):
        async with staged(source, 10, events) as stage:
            medians.append(await _medians(stage, VIEWS))
    short, long = medians
    ratios = {key: long[key] / short[key] for key in short}
    rows = ((n, *(one[n, s] for s in SURFACES for one in medians)) for n in VIEWS)
    head = "View", "Slack, 100,000", "1,000,000", "Shell, 100,000", "1,000,000"
    table("By events in the journal (median ms)", head, rows)
    worst = [key for key in ratios if ratios[key] > 1.5] or [max(ratios, key=ratios.get)]
    reached = ", ".join(f"{name} {ratios[name, on]:.1f}× ({on})" for name, on in worst)
    wanted = "Ten times the journal costs a view at most 1.5×"
    return [target(wanted, reached, max(ratios.values()) <= 1.5)]


async def branches(source):
    desk, moved = {}, {}
    for count in (50, 200, 500):
        async with staged(source, count) as stage:
            desk[count] = await _medians(stage, ["desk"])
            if count == 200:
                by_git = _asking_git(stage.repo)
                loaded = sorted(HEAVY & {*_loaded(stage, "--help"), *_loaded(stage, "desk")})
            moved[count] = median([await _after_a_commit(stage, number) for number in range(5)])
    rows = ((count, *desk[count].values(), moved[count]) for count in desk)
    head = "Branches", "Slack", "Shell", "Slack, straight after a commit"
    table("The desk by open branches (median ms)", head, rows)
    targets = []
    for surface, least in (("slack", 20), ("shell", 2)):
        ratio, ours = desk[500]["desk", surface] / desk[50]["desk", surface], desk[200]
        wanted = f"Ten times the branches costs the desk at most 10× ({surface})"
        targets.append(target(wanted, f"{ratio:.1f}×", ratio <= 10))
        gain = by_git / ours["desk", surface]
        wanted = f"The desk of 200 branches is {least}× faster than asking git ({surface})"
        targets.append(target(wanted, f"{gain:.1f}× (git: {by_git:,.0f} ms)", gain >= least))
    wanted = "`--help` and a warm `desk` load no chat or model library"
    return [*targets, target(wanted, ", ".join(loaded) or "none", not loaded)]


async def _medians(stage, names):
    times = Times(stage)
    for surface, runs in SURFACES.items():
        await times.take(names, [surface], runs)
    return {(n, s): median(times.replies[n, s]) for n in names for s in SURFACES}


async def _after_a_commit(stage, number):
    before, _ = await stage.desk()
    commit(stage.repo, f"fresh/{number}", "HEAD", {f"fresh{number}.txt": "new"})
    after, taken = await stage.desk()
    assert after == before + 1, "The desk did not show the commit."
    return taken


def _asking_git(repo):
    """Milliseconds for each branch's size, and whether it conflicts with the base."""
    merge_tree = merge_tree_in(repo.path)
    heads = [f"origin/{name}" for name in remote_branches(repo)]

    def ask(scratch):
        for head in heads:
            size = ["git", "-C", repo.path, "diff", "--shortstat", f"HEAD...{head}"]
            subprocess.run(size, capture_output=True, check=True)
            assert merge_tree(scratch, "HEAD", head).stdout

    return seconds(ask)[0] * 1000


def _loaded(stage, word):
    command = [sys.executable, "-X", "importtime", LANDDESK, word, "--config", stage.config]
    listing = subprocess.run(command, env=stage.env, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in listing.stderr.splitlines()}
