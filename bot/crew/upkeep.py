"""What a task's record needs from time to time, because the repository has moved on."""

import time
from asyncio import to_thread
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial

from bot.crew.outcomes import meets_rule
from bot.crew.pruning import KEPT_DAYS
from bot.crew.site import Site
from bot.desk.look import Look
from bot.errors import LanddeskError
from bot.evals.recording import bring_up_to_date
from bot.forecast.collisions import Collision
from bot.tasks import orders, prompts
from bot.tasks.task import Task

IDLE_SECONDS = 7 * 86400
"""A finished task's workspace is kept this long, or until it lands, so that it can be told more."""
_LEFT = ("stopped", "failed", "over-budget", "asking")


async def keep_up(site: Site, busy: Collection[int], cleaning: set[int]) -> None:
    """No job starts for a task in `cleaning`."""
    with suppress(LanddeskError):  # A scorecard fails the same way, and says so.
        await to_thread(bring_up_to_date, site.tasks.journal, site.lookout)
    tasks = await to_thread(lambda: site.tasks.uncleaned(site.lookout.id))
    if not tasks:
        return
    look = await to_thread(site.lookout.look, reads=False)
    await to_thread(_tell_those_that_give_way, site, tasks, look)
    for task in tasks:
        if (
            task.id not in busy
            and await to_thread(_settle, site, task, look)
            and task.id not in busy
        ):
            cleaning.add(task.id)
            try:
                workspace = await to_thread(site.workspace, task)
                # One that holds unimported work is kept, and left alone from now on.
                memory = "" if await workspace.remove() else task.memory
                await to_thread(site.tasks.set, task.id, cleaned=True, memory=memory)
            finally:
                cleaning.discard(task.id)


def _settle(site: Site, task: Task, look: Look) -> bool:
    """Applies the done rule. True once the task needs its workspace no longer."""
    if task.state == "ended" and meets_rule(site, task, look):
        site.tasks.update(
            task.id, lambda t: replace(t, state="done", note="") if t.state == "ended" else t
        )
    if site.tasks.get(task.id).state != task.state:
        return False
    idle = time.time() - task.changed_at
    if task.state in _LEFT:
        return idle > KEPT_DAYS * 86400
    if task.state != "done":
        return task.state == "dropped"
    if idle > IDLE_SECONDS:
        return True
    return task.workspace == "worktree" and site.has_commits(task) and site.has_landed(task, look)


def _tell_those_that_give_way(site: Site, tasks: list[Task], look: Look) -> None:
    working = {task.branch: task for task in tasks if task.state == "working"}
    for collision in look.forecast.collisions:
        real = collision.is_own and not (collision.with_base or collision.only_generated)
        if real and (task := working.get(collision.gives_way)):
            site.tasks.update(task.id, partial(_warned, collision))


def _warned(collision: Collision, task: Task) -> Task:
    other = collision.other_than(task.branch)
    if other in task.warned_of or task.state != "working":
        return task
    task = orders.told(task, prompts.about_giving_way(other, collision.written_paths))
    return replace(task, warned_of=(*task.warned_of, other))
