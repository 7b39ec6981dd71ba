"""A shell waits for the running bot to carry out its intent, or takes the lock and does so."""

import asyncio
import signal
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import replace

from bot import process
from bot.crew.crew import Crew
from bot.desk.lookout import projects_by_id
from bot.errors import LanddeskError
from bot.git.program import stop_all
from bot.journal import lock
from bot.tasks.check_runs import CheckRun, CheckRuns
from bot.tasks.errands import Errand, Errands
from bot.tasks.task import GOING, Task
from handlers.cli.setup import Setup
from handlers.cli.sites import sites_of
from handlers.commands.declaration import Answer, Pending
from handlers.terminal.text import harmless

_POLL_SECONDS = 0.1


def wait_for(pending: Pending, setup: Setup) -> Answer:
    pending = replace(pending, result=_narrated(pending))
    while not (answer := pending.result()):
        if held := lock.try_hold(setup.folder):
            try:
                process.announce(setup.journal, None)
                _refuse_unless_among(projects_by_id(setup.lookouts), pending, setup)
                return asyncio.run(_carry_out(pending, setup))
            finally:
                held.release()
        if bot := process.running(setup.journal):
            _refuse_unless_among(bot.projects, pending, setup)
        time.sleep(_POLL_SECONDS)
    return answer


def _narrated(pending: Pending) -> Callable[[], Answer | None]:
    last = ""

    def result() -> Answer | None:
        nonlocal last
        if not (answer := pending.result()) and sys.stderr.isatty():
            if (now := pending.progress()) != last:
                print(harmless(now), file=sys.stderr)
            last = now
        return answer

    return result


def _refuse_unless_among(watched: Iterable[int], pending: Pending, setup: Setup) -> None:
    tasks = setup.services.tasks.numbered(pending.tasks)
    wanted = {task.project for task in tasks if task.state in GOING}
    if pending.check_run:
        wanted.add(CheckRuns(setup.journal).get(pending.check_run).project)
    if pending.errand:
        wanted.add(Errands(setup.journal).get(pending.errand).project)
    if not wanted <= set(watched):
        raise LanddeskError(
            "It is queued, but it needs a repository that the bot does not watch."
            " Add that repository to the config, and restart the bot if one is running."
        )


async def _carry_out(pending: Pending, setup: Setup) -> Answer:
    names = {task.name for task in setup.services.tasks.numbered(pending.tasks)}

    def is_ours(item: Task | CheckRun | Errand) -> bool:
        if isinstance(item, Task):
            return item.id in pending.tasks or 0 < item.contest == pending.contest
        if isinstance(item, Errand):
            return item.id == pending.errand or (item.asker is None and item.subject in names)
        return item.id == pending.check_run or (item.asker is None and bool(pending.tasks))

    crew = Crew(sites_of(setup), is_ours, volunteers=False)
    working = asyncio.create_task(crew.run())
    for stop in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(stop, working.cancel)
    try:
        while not (await asyncio.wait([working], timeout=_POLL_SECONDS))[0]:
            if (answer := await asyncio.to_thread(pending.result)) and crew.is_idle:
                return answer
        stop_all()
        if not working.cancelled():
            working.result()
        raise LanddeskError("Interrupted. It goes on when a bot next runs.")
    finally:
        working.cancel()
        await asyncio.wait([working])
