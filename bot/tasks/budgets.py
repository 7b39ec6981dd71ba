"""The ceilings on a task, and how close it is to each."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from bot.config.settings import Config, Project
from bot.journal import events
from bot.journal.database import Journal
from bot.journal.events import Act
from bot.tasks import spend
from bot.tasks.contests import Contests
from bot.tasks.store import Tasks
from bot.tasks.task import GOING, Task

WARN_AT = 0.8


@dataclass(frozen=True)
class Ceiling:
    key: str
    name: str
    used: float
    limit: float
    unit: Literal["dollars", "minutes"] = "dollars"
    daily: bool = False
    shared: bool = False

    @property
    def reached(self) -> bool:
        return self.used >= self.limit

    @property
    def near(self) -> bool:
        return self.used >= self.limit * WARN_AT

    @property
    def text(self) -> str:
        if self.unit == "minutes":
            return f"{round(self.used, 1):g} of {self.name} {self.limit:g} minutes"
        return f"{spend.money(self.used)} of {self.name} {spend.money(self.limit)}"


def daily(
    journal: Journal, config: Config, now: float, project: Project | None = None, id: int = 0
) -> list[Ceiling]:
    """The overall one, and the project's if it has one. Days are those of the top-level zone."""
    began = spend.midnight(now, config.zone)
    entries = spend.since(journal, began)
    limits = [(0, "today's", config.daily_dollars)]
    if project and project.daily_dollars is not None:
        limits.append((id, f"{project.name}'s daily", project.daily_dollars))
    ceilings = []
    for owner, name, limit in limits:
        key = f"day {began:.0f} {owner}"
        dollars = spend.by_billing([entry for entry in entries if owner in (0, entry.project)])
        limit += sum(float(event.text) for event in events.about(journal, [key]))
        used = spend.counted_against_a_limit(dollars)
        ceilings.append(Ceiling(key, name, used, limit, daily=True))
    return ceilings


def over(
    task: Task, journal: Journal, config: Config, project: Project, now: float
) -> list[Ceiling]:
    used = spend.counted_against_a_limit(task.dollars)
    minutes = project.task_minutes + task.extra_minutes
    return [
        Ceiling("dollars", "its", used, project.task_dollars + task.extra_dollars),
        Ceiling("minutes", "its", task.seconds / 60, minutes, "minutes"),
        *([shared(journal, task.contest)] if task.contest and task.part != "winner" else []),
        *daily(journal, config, now, project, task.project),
    ]


def shared(journal: Journal, number: int) -> Ceiling:
    """The one over all of a race's or a replay's tasks."""
    (contest,) = Contests(journal).numbered([number])
    dollars: defaultdict[str, float] = defaultdict(float)
    its_tasks = Tasks(journal).in_contest(number)
    if unpriced := [task.id for task in its_tasks if task.unpriced]:
        dollars["unknown"] += spend.unpriced_at_most(journal, contest.at, unpriced)
    for task in its_tasks:
        for billing, amount in task.dollars.items():
            dollars[billing] += amount
    key = f"ceiling {contest.id}"
    limit = contest.dollars + sum(float(event.text) for event in events.about(journal, [key]))
    return Ceiling(
        key, f"the {contest.kind}'s", spend.counted_against_a_limit(dollars), limit, shared=True
    )


def tightest(ceilings: Sequence[Ceiling]) -> Ceiling:
    """The one in dollars that has least left."""
    return min((c for c in ceilings if c.unit == "dollars"), key=lambda c: c.limit - c.used)


def dollars_left(ceilings: Sequence[Ceiling]) -> float:
    return tightest(ceilings).limit - tightest(ceilings).used


def dollars_for_a_turn(tasks: Tasks, task: Task, ceilings: Sequence[Ceiling]) -> float:
    """Those that spend side by side under one ceiling each get a share of what is left."""
    going = task.contest and sum(t.state in GOING for t in tasks.in_contest(task.contest))
    shares = ((c.limit - c.used) / max(going, 1) for c in ceilings if c.shared)
    return min([dollars_left(ceilings), *shares])


def in_the_way(task: Task, ceilings: Sequence[Ceiling]) -> Ceiling | None:
    reached = next((ceiling for ceiling in ceilings if ceiling.reached), None)
    return reached or (tightest(ceilings) if dollars_left(ceilings) <= task.too_little else None)


def extend_today(journal: Journal, ceiling: Ceiling, dollars: float, act: Act) -> None:
    own = Act(act.actor, act.cause and f"{act.cause}:{ceiling.key}")
    events.record(journal, 0, ceiling.key, "extend", own, str(dollars))
