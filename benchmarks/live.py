"""Times a conflicting save to its warning in Slack, with 20 shell-script agents in bubblewrap.

Usage: python -m benchmarks.live REPO...
"""

import asyncio
import os
import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.conformance.team import Team
from tests.fakes.chat import eventually
from tests.fakes.slack import FakeSlack
from tests.repos import Repo, numbered

AGENTS = 20
RUNS = 10
IDLE_SECONDS = 10
OBEY = 'mkfifo "$HOME/orders"; while read -r order; do eval "$order"; done <> "$HOME/orders"'
KEEP_SAVING = "while sleep 5; do date >> own{}.txt; done &"


def order(fifo, script):
    fifo.write_text(script + "\n")


def cpu_seconds(bot):
    """The bot, its sandboxes, and all that they have waited for."""
    return sum(sum(p.cpu_times()[:4]) for p in (bot, *bot.children(recursive=True)) if _alive(p))


def _alive(process):
    return process.is_running() and process.name() not in ("git", "sleep")


async def warning_time(team, agents, number):
    name = f"shared{number}.txt"
    first = 2 * number + number // RUNS  # No pair collides twice.
    order(agents[first % AGENTS], f"sed -i '3s/.*/first/' {name}")
    await asyncio.sleep(1.5 + number % RUNS / RUNS)
    began = time.perf_counter()
    order(agents[(first + 1) % AGENTS], f"sed -i '3s/.*/second/' {name}")
    async with asyncio.timeout(60):
        while not team.said(f"collide in {name}", "line 3"):  # noqa: ASYNC110 - another process
            await asyncio.sleep(0.01)
    return time.perf_counter() - began


async def measure(path, folder):
    os.environ.update(LANDDESK_HOME=str(folder / "state"), HOME=str(folder))
    repo = Repo(folder / "shop")
    Repo(folder).git("clone", "-q", "--shared", "--single-branch", path, repo.path)
    repo.git("switch", "-qC", "main")
    repo.git("remote", "remove", "origin")
    repo.commit({f"shared{number}.txt": numbered() for number in range(2 * RUNS)})
    chat = FakeSlack()
    await chat.start()
    team = Team([chat], repo, folder)
    agent = {"harness": "command", "command": ["sh", "-c", OBEY]}
    team.configure(
        look_seconds=10, base="main", top={"max_agents": AGENTS, "agents": {"sh": agent}}
    )
    team.env["FAKE_PACE"] = "1"
    try:
        await team.start()
        for number in range(AGENTS):
            await chat.command(chat.ana, f"start job{number}")
        homes = folder / "state/tasks"
        await eventually(lambda: len(list(homes.glob("*/home/orders"))) == AGENTS, 300)
        agents = sorted(homes.glob("*/home/orders"))
        for number, fifo in enumerate(agents):
            order(fifo, f"date > own{number}.txt")
        await eventually(lambda: not team.query("SELECT 1 FROM outbox WHERE state='waiting'"), 300)
        bot = psutil.Process(team.process.pid)
        before = cpu_seconds(bot)
        await asyncio.sleep(IDLE_SECONDS)
        cells = [path.name, f"{(cpu_seconds(bot) - before) / IDLE_SECONDS:.0%}"]
        quiet = [await warning_time(team, agents, number) for number in range(RUNS)]
        for number, fifo in enumerate(agents):
            order(fifo, KEEP_SAVING.format(number))
            await asyncio.sleep(5 / AGENTS)
        busy = [await warning_time(team, agents, RUNS + number) for number in range(RUNS)]
        cells += (f"{statistics.median(times):.2f} / {max(times):.2f}" for times in (quiet, busy))
        print("| " + " | ".join(cells) + " |", flush=True)
    finally:
        await team.stop()
        await chat.stop()
        print(team.log.read_text(), end="", file=sys.stderr)


if __name__ == "__main__":
    print(
        "| Repository | Idle CPU | Others idle, s | Each saves every 5 s, s |\n" + "|---" * 4 + "|"
    )
    for given in sys.argv[1:]:
        with TemporaryDirectory() as scratch:
            asyncio.run(measure(Path(given).resolve(), Path(scratch)))
