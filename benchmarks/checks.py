"""Lists the checks that discovery finds in repositories, and how long that takes.

Usage: python -m benchmarks.checks [--list] [--run WORD] REPO...
"""

import argparse
import asyncio
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.checks.plan import plan_for
from bot.checks.running import run_checks
from bot.config.settings import Project
from bot.git.repository import Repository
from bot.journal.cache import Cache
from bot.journal.database import Journal
from bot.runner.runner import Runner


def show(check):
    state = "runs" if check.runs_here else "HOLDS" if check.required else "-"
    place = f" (in {check.folder})" if check.folder else ""
    print(f"  {state:5} {check.name[:40]} | {check.command[:100]!r}{place} | {check.reason}")
    if check.installs:
        print("          after", "; ".join(repr(step.command[:45]) for step in check.installs))


def measure(path, state, options):
    project, repository = Project(str(path), mounts=tuple(options.mount)), Repository(path)
    journal, commit, times = Journal(state), repository.commit("HEAD"), []
    for _ in ("cold", "warm"):
        began = time.perf_counter()
        plan = plan_for(project, repository, Cache(state), commit)
        times.append((time.perf_counter() - began) * 1000)
    here = sum(check.runs_here for check in plan.checks)
    holding = sum(check.required and not check.runs_here for check in plan.checks)
    print(
        f"{path} {commit[:8]}: {here} run here, {holding} required elsewhere,"
        f" {len(plan.checks) - here - holding} other; {times[0]:.0f} ms, then {times[1]:.1f} ms",
        *plan.problems,
    )
    for check in plan.checks if options.list else ():
        show(check)
    if options.run is not None:
        plan = replace(plan, checks=tuple(c for c in plan.checks if options.run in c.name))
        where = Runner("auto", state), journal, repository, project, 1
        standing = asyncio.run(run_checks(*where, plan, commit, (), state))
        for outcome in standing.outcomes:
            print(f"  {outcome.result} in {outcome.seconds:.0f} s: {outcome.name}", outcome.reason)
            if outcome.result != "green":
                print(outcome.output[-900:])
        print(f"  {standing.result}", standing.reason)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--list", action="store_true", help="show each check")
    parser.add_argument("--run", metavar="WORD", help="run those whose name holds this word")
    parser.add_argument("--mount", action="append", default=[], help="as `mounts` in the config")
    options = parser.parse_args()
    for path in options.repositories:
        with TemporaryDirectory() as folder:
            measure(path, Path(folder), options)
