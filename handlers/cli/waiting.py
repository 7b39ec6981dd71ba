"""A shell waits for the running bot to carry out its intent, or takes the lock and does so."""

import asyncio
import signal
import time

from bot.crew.crew import Crew
from bot.errors import LanddeskError
from bot.git.program import stop_all
from bot.tasks.check_runs import CheckRun, CheckRuns
from bot.tasks.task import Task
from handlers.cli import lock
from handlers.cli.setup import Setup
from handlers.cli.sites import WATCHED, sites_of
from handlers.commands.declaration import Answer, Pending

_POLL_SECONDS = 0.1


def wait_for(pending: Pending, setup: Setup) -> Answer:
    while not (answer := pending.result()):
        if held := lock.try_hold(setup.folder):
            try:
                setup.journal.set_mark(WATCHED, None)
                return asyncio.run(_carry_out(pending, setup))
            finally:
                held.release()
        _refuse_if_unwatched(pending, setup)
        time.sleep(_POLL_SECONDS)
    return answer


def _refuse_if_unwatched(pending: Pending, setup: Setup) -> None:
    watched = setup.journal.mark(WATCHED)
    wanted = {task.project for task in setup.services.tasks.numbered(pending.tasks)}
    if pending.check_run:
        wanted.add(CheckRuns(setup.journal).get(pending.check_run).project)
    if watched is not None and not wanted <= set(watched):
        raise LanddeskError(
            "It is queued, but the running bot does not watch this repository."
            " Add the repository to its config, or stop the bot and try again."
        )


async def _carry_out(pending: Pending, setup: Setup) -> Answer:
    def is_ours(item: Task | CheckRun) -> bool:
        if isinstance(item, Task):
            return item.id in pending.tasks
        return item.id == pending.check_run or (item.asker is None and bool(pending.tasks))

    crew = Crew(sites_of(setup), is_ours)
    working = asyncio.create_task(crew.run())
    for stop in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(stop, working.cancel)
    try:
        while not (await asyncio.wait([working], timeout=_POLL_SECONDS))[0]:
            if crew.is_idle and (answer := await asyncio.to_thread(pending.result)):
                return answer
        stop_all()
        if not working.cancelled():
            working.result()
        raise LanddeskError("Interrupted. It goes on when a bot next runs.")
    finally:
        working.cancel()
        await asyncio.wait([working])
