"""Where a case goes when a real task would wait for a person. Pure."""

from collections.abc import Sequence
from dataclasses import replace

from bot.replays.case import case_from, noted
from bot.tasks import budgets, orders
from bot.tasks.task import State, Task

AT_REST: tuple[State, ...] = ("asking", "over-budget", "stopped", "failed", "ended")
OVER: tuple[State, ...] = ("done", "dropped")


def escapes_ceiling(task: Task) -> bool:
    """It was let in as one that reports its cost, and its model turns out to have no price."""
    is_unpriced = task.part == "replay" and task.unpriced and not task.dollars
    return is_unpriced and not case_from(task.case).timed


def cut_short(task: Task, why: str) -> Task:
    """It is scored on what it has."""
    return replace(noted(task, cut_short=why), state="checking", note="")


def wound_up(task: Task, ceilings: Sequence[budgets.Ceiling]) -> Task:
    """Unchanged if it is to go on. A result is final, whatever orders come after it."""
    case = case_from(task.case)
    if case.score:
        return replace(task, state="done", note="")
    blocker = budgets.in_the_way(task, ceilings) if task.state == "over-budget" else None
    if case.not_replayed:
        why = case.not_replayed
    elif orders.as_asked(task) != task.request:
        why = "somebody told it more than the original words"
    elif escapes_ceiling(task):
        why = "its model has no known price, so the ceiling cannot hold it. Give --minutes"
    elif blocker and (blocker.shared or blocker.daily or not task.turns):
        why = f"the ceiling was reached first, with {blocker.text} used"
    elif blocker:
        return cut_short(task, f"it used {blocker.text}")
    elif task.state == "over-budget":  # It has just been extended.
        return replace(task, state="queued", note="")
    elif task.state in AT_REST:
        why = task.gist
    else:
        return task
    return replace(noted(task, not_replayed=why), state="dropped", note=why)
