"""Gathers the facts that the queue goes by."""

import time
from collections.abc import Callable, Mapping

from bot.config.settings import Config, Project
from bot.tasks import budgets, queue
from bot.tasks.store import Tasks
from bot.tasks.task import UNFINISHED, Task


def current_waits(
    tasks: Tasks,
    config: Config,
    projects: Mapping[int, Project],
    among: Callable[[Task], bool] = lambda _: True,
) -> dict[int, queue.Wait | None]:
    """For each task of these projects that is to run again without anybody asking."""
    now = time.time()
    known = {task.id: task for task in tasks.in_states(*UNFINISHED)}
    queued = [
        task
        for task in known.values()
        if task.state in ("queued", "paused", "over-budget")
        and task.project in projects
        and among(task)
    ]
    if not queued:
        return {}
    known |= {t.id: t for t in tasks.numbered(id for task in known.values() for id in task.after)}
    out_of_budget = {}
    for task in queued:
        ceilings = budgets.over(task, tasks.journal, config, projects[task.project], now)
        if ceiling := budgets.in_the_way(task, ceilings):
            out_of_budget[task.id] = ceiling
    facts = queue.QueueFacts(now, config.zone, known, out_of_budget, config.max_agents)
    return queue.waits(facts, queued)
