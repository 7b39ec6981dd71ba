"""Usage: python -m benchmarks.everywhere REPO [PART...]

It works on clones of REPO, in a temporary folder.
"""

import asyncio
import gc
import sys
import time
from pathlib import Path

from benchmarks.everywhere import commands, footprint, growth
from benchmarks.everywhere.report import table

PARTS = {
    part.__name__: part
    for part in (
        *(commands.small, commands.large, growth.journal, growth.branches),
        *(footprint.idle, footprint.agents),
    )
}


def main(source="", *parts):
    if not source or not PARTS.keys() >= set(parts):
        sys.exit(f"{__doc__}The parts are {', '.join(PARTS)}.")
    gc.disable()  # A pause in the fakes would count against the bot.
    for name in parts or PARTS:
        began = time.monotonic()
        if targets := asyncio.run(PARTS[name](Path(source).resolve())):
            table(f"Targets: {name}", ("Target", "Reached", ""), targets)
        gc.collect()
        print(f"\n{name} took {time.monotonic() - began:.0f} s.", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
