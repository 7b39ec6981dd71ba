"""What the judge and the orchestrator may spend, under the same budgets as agents."""

import time
from collections.abc import Callable
from functools import partial

from bot.agents.allowance import Allowance, OutOfMoney
from bot.config.settings import Config, Project
from bot.tasks import budgets, spend
from bot.tasks.store import Tasks


def allowance(
    tasks: Tasks,
    config: Config,
    project: Project,
    project_id: int,
    purpose: spend.Purpose,
    ceiling: float,
    task: int = 0,
    called_off: Callable[[], str] = lambda: "",
) -> Allowance:
    """`called_off` is asked before each request, and says why no more should be sent."""

    def budget() -> tuple[float, str]:
        from bot.agents.prices import Tokens, price_or_dearest

        if why := called_off():
            raise OutOfMoney(why, own_ceiling=False)
        journal, now = tasks.journal, time.time()
        if task:
            ceilings = budgets.over(tasks.get(task), journal, config, project, now)
        else:
            ceilings = budgets.daily(journal, config, now, project, project_id)
        # Otherwise a gateway's own model name would lift every limit.
        read, written = spend.unpriced_direct_tokens(journal, spend.midnight(now, config.zone))
        unpriced = price_or_dearest("", Tokens(fresh=read, output=written)) if read else 0
        name = budgets.tightest(ceilings).text + " and some unpriced" * bool(unpriced)
        return budgets.dollars_left(ceilings) - unpriced, name

    return Allowance(
        ceiling, budget, partial(spend.record_direct, tasks, project_id, task, purpose)
    )
