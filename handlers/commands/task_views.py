"""Looking at tasks: queue, efforts, log and spend. For members, since they hold logs and costs."""

import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from bot.config.settings import Config
from bot.errors import BadInput, suggestion
from bot.tasks import budgets, spend
from bot.tasks.store import Tasks
from bot.tasks.task import UNFINISHED, Task
from bot.tasks.waiting import current_waits
from bot.wording import clipped, counted
from handlers.cards.card import Attachment, Card, Line, dim, heading, item, line, strong
from handlers.cards.tasks import status, task_item
from handlers.commands.caller import Caller
from handlers.commands.declaration import PROJECT, TASK, Answer, Param, Role, command

_LOG_SHOWN = 25
_LOG_ATTACHED = 5000
_MONTH = 30 * 86400


@command(
    "queue",
    "Unfinished tasks, and what each waits on",
    Param("all", "Include the done and dropped of the last 30 days", "flag"),
    PROJECT,
    role=Role.MEMBER,
)
def queue(caller: Caller, config: Config, tasks: Tasks, all: bool) -> Answer:
    projects = caller.projects
    found = {task.id: task for task in tasks.in_states(*UNFINISHED) if task.project in projects}
    for project in projects if all else ():
        found |= {task.id: task for task in tasks.of_project(project, time.time() - _MONTH)}
    lines, data = _listing(caller, config, tasks, list(found.values()))
    title = f"Queue · {counted(len(found), 'task') if found else 'empty'}"
    return Answer(Card(title, tuple(lines)), {"tasks": data})


@command(
    "efforts",
    "Requests that span repositories, with their unfinished tasks",
    Param("name", "Only this effort", "word"),
    role=Role.MEMBER,
)
def efforts(caller: Caller, config: Config, tasks: Tasks, name: str) -> Answer:
    projects = caller.projects
    live = [task.effort for task in tasks.in_states(*UNFINISHED) if task.project in projects]
    lines: list[Line] = []
    data = []
    for effort in [name.casefold()] if name else filter(None, dict.fromkeys(live)):
        if not (its := [task for task in tasks.in_effort(effort) if task.project in projects]):
            raise BadInput(f"There is no effort {name}.{suggestion(name, live)}")
        items, unfinished = _listing(
            caller, config, tasks, [t for t in its if t.state in UNFINISHED]
        )
        lines += heading(effort), line(clipped(" ".join(its[0].request.split()), 300))
        lines += items or [item("None of its tasks is unfinished.")]
        data.append({"name": effort, "sentence": its[0].request, "unfinished": unfinished})
    return Answer(
        Card("Efforts" if data else "No effort is under way", tuple(lines)), {"efforts": data}
    )


@command(
    "log",
    "What a task's agent was told, did and said",
    TASK,
    Param("all", "The whole log, as a file", "flag"),
    role=Role.MEMBER,
)
def log(caller: Caller, config: Config, tasks: Tasks, task: str, all: bool) -> Answer:
    from handlers.commands.racing import refuse_a_race  # It imports this module.

    refuse_a_race(caller, tasks, task)
    found, _ = caller.task(tasks, task)
    entries = tasks.logged(found.id, _LOG_ATTACHED if all else _LOG_SHOWN)
    stamped = [
        (f"{datetime.fromtimestamp(at, config.zone):%H:%M:%S} {kind:4}", text)
        for at, kind, text in entries
    ]
    title = f"Log · {found.name} · {status(found, None)}"
    data = task_data(found) | {"log": [{"at": a, "kind": k, "text": t} for a, k, t in entries]}
    if all:
        whole = "".join(f"{stamp} {text}\n" for stamp, text in stamped)
        return Answer(Card(title, attachment=Attachment(f"{found.name}.log", whole)), data)
    lines = [item(dim(stamp), " ", clipped(" ".join(text.split()), 200)) for stamp, text in stamped]
    hint = f"The whole of it: log {found.name} --all" if lines else "Its agent has not started."
    return Answer(Card(title, (*lines, line(dim(hint)))), data)


@command("spend", "What models have cost, against the limits", PROJECT, role=Role.MEMBER)
def show_spend(caller: Caller, config: Config, tasks: Tasks) -> Answer:
    now, projects = time.time(), caller.projects
    lines: list[Line] = []
    data: dict[str, object] = {}
    for key, title, since in (
        ("today", "Today", spend.midnight(now, config.zone)),
        ("month", "Last 30 days", now - _MONTH),
    ):
        entries = [e for e in spend.since(tasks.journal, since) if e.project in projects]
        groups = defaultdict(list)
        for entry in entries:
            role = "" if entry.purpose == "agent" else f" as {entry.purpose}"
            groups[projects[entry.project].name, (entry.model or "unnamed") + role].append(entry)
        lines.append(heading(f"{title}: {_cost(entries) if entries else 'nothing reported'}"))
        for (project, model), its in groups.items():
            tokens = f" · {sum(entry.tokens for entry in its):,} tokens"
            lines.append(item(strong(project), f"  {model} · {_cost(its)}", dim(tokens)))
        data[key] = spend.by_billing(entries)
    ceilings = {
        ceiling.key: ceiling.text
        for id, project in projects.items()
        for ceiling in budgets.daily(tasks.journal, config, now, project, id)
    }
    lines.append(line(f"Limits: {', '.join(ceilings.values())} used."))
    recent = [
        task
        for seat in caller.seats
        for task in seat.lookout.tasks_since(now - _MONTH)
        if task.turns
    ]
    if silent := [task for task in recent if not (task.dollars or task.unpriced)]:
        lines.append(line(f"⚠ Not counted: {counted(len(silent), 'task')} that reported no usage."))
    data["tasks"] = list(map(task_data, recent if caller.in_shell else ()))
    return Answer(Card("Spend", tuple(lines)), data)


def task_data(task: Task) -> dict[str, object]:
    return {
        "task": task.name,
        "branch": task.branch if task.workspace == "worktree" else None,
        "state": task.state,
        "note": task.note,
        "request": task.request,
        "asked_by": task.asker.name,
        "agent": task.agent,
        "model": task.model or None,
        "effort": task.effort or None,
        "start": task.start or None,
        "head": task.head or None,
        "seconds": round(task.seconds, 1),
        "dollars": dict(task.dollars),
        "tokens": task.tokens,
    }


def _cost(entries: list[spend.Entry]) -> str:
    return spend.cost(spend.by_billing(entries), any(entry.dollars is None for entry in entries))


def _listing(
    caller: Caller, config: Config, tasks: Tasks, shown: Sequence[Task]
) -> tuple[list[Line], list[dict[str, object]]]:
    projects = caller.projects
    waits = current_waits(tasks, config, projects)
    lines = [task_item(task, projects[task.project].name, waits.get(task.id)) for task in shown]
    data = [
        task_data(task)
        | {"project": projects[task.project].name, "waits": (w := waits.get(task.id)) and w.text}
        for task in shown
    ]
    return lines, data
