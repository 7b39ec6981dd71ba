"""What the bot takes from the machine: at rest, and with more and more agents."""

import asyncio
import time
from contextlib import suppress

import psutil

from benchmarks.everywhere.commands import Times
from benchmarks.everywhere.project import remote_branches
from benchmarks.everywhere.report import percentile, table, target
from benchmarks.everywhere.stage import staged
from tests.fakes.chat import eventually
from tests.fakes.judge import scripted_judge
from tests.fakes.model import ModelServer

IDLE_SECONDS = 60
"""One round of the slowest timers."""
WORKTREES = 20
CREWS = (20, 40, 80, 160)
BEARABLE_MS = 1000


async def idle(source):
    with ModelServer() as model:
        model.always = scripted_judge({})
        async with staged(source, WORKTREES, judge={"on": True, "url": model.url}) as stage:
            for number, name in enumerate(names := remote_branches(stage.repo)):
                stage.repo.git("worktree", "add", "-q", str(stage.folder / f"tree{number}"), name)
            await stage.slack.ask(f"judge {names[0]}", "is reading")
            await eventually(lambda: stage.journal.run("SELECT 1 FROM judgements"), 60)
            assert model.requests
            await stage.desk()
            await asyncio.sleep(10)
            bot = psutil.Process(stage.bot.pid)
            before = _cpu_seconds(bot)
            await asyncio.sleep(IDLE_SECONDS)
            share, megabytes = (_cpu_seconds(bot) - before) / IDLE_SECONDS, _megabytes(bot)
    return [
        target("Idle under 1% of a core, with its git processes", f"{share:.2%}", share < 0.01),
        target("Idle under 200 MB", f"{megabytes:.0f} MB", megabytes < 200),
    ]


async def agents(source):
    """Stops at the first crew with which the desk's p95 is over a second."""
    rows = []
    async with staged(source, 10, max_agents=max(CREWS)) as stage:
        bot = psutil.Process(stage.bot.pid)
        for crew in CREWS:
            try:
                await stage.stream(crew)
            except TimeoutError:
                rows.append((crew, "They did not all start in time", *[""] * 5))
                break
            times, began, before = Times(stage), time.monotonic(), sum(bot.cpu_times()[:2])
            psutil.cpu_percent()
            while time.monotonic() - began < 15:
                await times.take(["desk"], ["slack"], 1)
                await asyncio.sleep(0.5)
            own = (sum(bot.cpu_times()[:2]) - before) / (time.monotonic() - began)
            shares = f"{own:.0%}", f"{psutil.cpu_percent():.0f}%"
            memory = _megabytes(bot), _megabytes_below(bot)
            waits = times.acknowledgements["slack"], times.replies["desk", "slack"]
            rows.append((crew, *shares, *memory, *(percentile(one, 95) for one in waits)))
            if rows[-1][-1] > BEARABLE_MS:
                break
    head = "Agents", "Bot, of a core", "Machine", "Bot MB", "Its children, MB"
    table("By agents streaming", (*head, "Acknowledgement p95, ms", "Desk p95, ms"), rows)
    return []


def _cpu_seconds(process):
    """With that of the children that have ended."""
    return sum(process.cpu_times()[:4])


def _megabytes(process):
    return process.memory_info().rss / 10**6


def _megabytes_below(process):
    """Pages that several share count once."""
    total = 0
    for child in process.children(recursive=True):
        with suppress(psutil.Error):
            total += child.memory_full_info().pss
    return total / 10**6
