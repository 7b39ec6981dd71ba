"""Which queued tasks may start, and what each of the others waits on. Pure."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from posixpath import basename

from bot.tasks.budgets import Ceiling
from bot.tasks.task import HALTED, RUNNING, Task
from bot.wording import listed, moment


@dataclass(frozen=True)
class Wait:
    text: str
    held_by: Task | None = None
    """A dependency that will not finish unless somebody steps in."""
    needs_a_person: bool = False


@dataclass(frozen=True)
class QueueFacts:
    now: float
    zone: tzinfo
    tasks: Mapping[int, Task]
    """Every unfinished task, and those that they wait on."""
    out_of_budget: Mapping[int, Ceiling]
    slots: int


def waits(facts: QueueFacts, queued: Sequence[Task]) -> dict[int, Wait | None]:
    """None for those that may start now. The oldest get the free slots, and replays come last."""
    free = facts.slots - sum(task.state == "working" for task in facts.tasks.values())
    result: dict[int, Wait | None] = {}
    share = max(facts.slots // 2, 1)
    replaying = sum(t.part == "replay" and t.state in RUNNING for t in facts.tasks.values())
    for task in sorted(queued, key=lambda task: task.part == "replay"):
        wait = _wait(task, facts)
        if wait is None and task.part == "replay" and (replaying := replaying + 1) > share:
            wait = Wait(f"waits for another case ({share} replayed at a time)")
        if wait is None and (free := free - 1) < 0:
            wait = Wait(f"waits for a free agent ({facts.slots} at a time)")
        result[task.id] = wait
    return result


def _wait(task: Task, facts: QueueFacts) -> Wait | None:
    awaited = [] if task.start else [facts.tasks[id] for id in task.after]
    if broken := _first_halted(awaited, facts.tasks):
        text = f"is held, because {broken.name} {'' if broken.state == 'failed' else 'was '}"
        return Wait(text + broken.state, broken, needs_a_person=True)
    if pending := [other.name for other in awaited if other.state != "done"]:
        return Wait(f"waits for {listed(pending)}")
    if task.not_before > facts.now:
        return Wait(f"waits until {moment(datetime.fromtimestamp(task.not_before, facts.zone))}")
    if ceiling := facts.out_of_budget.get(task.id):
        return Wait(f"waits for budget, with {ceiling.text} used", needs_a_person=True)
    if task.workspace == "checkout":
        for other in facts.tasks.values():
            sharing = other.project == task.project and other.workspace == "checkout"
            for path in other.wrote if sharing and other.state in RUNNING else ():
                if _names(task.request, path):
                    return Wait(f"waits for {other.name}, which is changing {path}")
    return None


def _first_halted(awaited: Sequence[Task], tasks: Mapping[int, Task]) -> Task | None:
    waiting, seen = list(awaited), set()
    while waiting:
        other = waiting.pop(0)
        if other.state in HALTED:
            return other
        if other.state == "queued" and not other.start and other.id not in seen:
            seen.add(other.id)
            waiting += (tasks[id] for id in other.after)
    return None


def _names(request: str, path: str) -> bool:
    return bool(re.search(rf"(?<![\w.-]){re.escape(basename(path))}(?![\w-]|\.\w)", request))
