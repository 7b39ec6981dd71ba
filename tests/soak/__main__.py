"""python -m tests.soak --seed 1 --kills 200. Linux only. docs/faults.md says what it does."""

import asyncio
import os
import sys
import time
from argparse import ArgumentParser
from pathlib import Path
from tempfile import mkdtemp

from bot.runner.paths import delete
from tests.conformance.team import ROOT
from tests.soak.run import soak


def tally(counts):
    return ", ".join(f"{name} {count}" for name, count in counts.items())


def report(whole):
    stage, hits = whole.stage, whole.killer.hits
    minutes = (time.monotonic() - whole.began) / 60
    yield f"Seed {whole.options.seed}, {minutes:.1f} minutes, sandbox {stage.sandbox}"
    yield f"{hits.total()} kills: {tally(hits)}"
    yield f"Faults: {tally(whole.happened)}"
    yield f"Carried out: {tally(stage.done)}, agents' turns {stage.ledger.runs.total()}"
    for name, figures in whole.medians.items():
        yield f"Steady traffic, {name} in each quarter: {' '.join(map(str, figures))}"
    yield from stage.problems or ["Nothing was lost, doubled or orphaned."]


def main():
    parser = ArgumentParser(prog="python -m tests.soak")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--steady", type=float, default=240, help="seconds with no fault, last")
    parser.add_argument("--only", nargs="+", help="these faults, such as full_disk, and no other")
    parser.add_argument("--verbose", action="store_true", help="print each step")
    options = parser.parse_args()
    folder = Path(mkdtemp(prefix="soak-")).resolve()
    (folder / "home").mkdir()
    path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(PATH=path, PYTHONPATH=str(ROOT), GIT_CONFIG_NOSYSTEM="1")
    os.environ.update(HOME=str(folder / "home"), LANDDESK_HOME=str(folder / "state"))
    whole = asyncio.run(soak(folder, options))
    print(*report(whole), sep="\n")
    if not whole.stage.problems:
        delete(folder)
        return 0
    for chat in whole.stage.chats:
        (folder / f"{chat.name}.txt").write_text("\n\n".join(seen.text for seen in chat.seen))
    print(f"The log, the journal and what each platform shows are in {folder}")
    return 1


sys.exit(main())
