"""Times commands from typing to answer, through a running bot and each real client library.

Usage: python -m benchmarks.latency REPO...
"""

import asyncio
import os
import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed import LANDDESK
from tests.conformance.team import Team
from tests.fakes.discord import FakeDiscord
from tests.fakes.slack import FakeSlack
from tests.fakes.terminal import FakeTerminal
from tests.repos import Repo

RUNS = 5
COMMANDS = {"desk": "Desk ·", "forecast": "Forecast ·", "findings": "Findings ·", "mutes": "muted"}


async def answer_time(team, command):
    before = len(team.said(COMMANDS[command]))
    began = time.perf_counter()
    await team.chat.command(team.chat.ana, command)
    while len(team.said(COMMANDS[command])) == before:  # noqa: ASYNC110 - another process
        await asyncio.sleep(0.002)
    return time.perf_counter() - began


async def measure(path, chat, folder):
    os.environ["LANDDESK_HOME"] = str(folder / "state")
    await chat.start()
    team = Team([chat], Repo(path), folder)
    team.configure(look_seconds=10)
    warming = await asyncio.create_subprocess_exec(
        *(LANDDESK, "desk", "--config", team.config), stdout=asyncio.subprocess.DEVNULL
    )
    await warming.wait()
    cells = [path.name, chat.name]
    try:
        await team.start()
        for command in COMMANDS:
            await answer_time(team, command)
            times = [await answer_time(team, command) for _ in range(RUNS)]
            cells.append(f"{statistics.median(times) * 1000:.0f}")
    finally:
        await team.stop()
    await chat.stop()
    print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    print("| Repository | Surface | " + " | ".join(COMMANDS) + " |\n" + "|---" * 6 + "|")
    for given in sys.argv[1:]:
        for fake in (FakeSlack, FakeDiscord, FakeTerminal):
            with TemporaryDirectory() as scratch:
                asyncio.run(measure(Path(given).resolve(), fake(), Path(scratch)))
