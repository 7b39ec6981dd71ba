"""A task's progress message, what its thread is told, and tasks in a list."""

from bot.tasks.queue import Wait
from bot.tasks.spend import cost
from bot.tasks.task import GOING, RUNNING, Task
from bot.wording import clipped, duration
from handlers.cards.card import Button, Card, Line, Span, dim, item, line, strong

CHECKOUT_WARNING = (
    "Agents share this project's checkout. Git's config and hooks are read-only to them, but they"
    " can move its branches and read its ignored files."
)
METERING = {
    "late": "Its harness reports cost between turns, so the dollar limit is enforced only there.",
    "none": "Its harness reports no cost, so only the time limit is enforced.",
}
_ACTIONS = {
    "asking": ("stop",),
    "over-budget": ("extend", "drop"),
    "stopped": ("retry", "drop"),
    "failed": ("retry", "drop"),
    "ended": ("show", "finish"),
    "done": ("show",),
    "dropped": ("retry",),
}


def status(task: Task, wait: Wait | None, live: bool = True) -> str:
    note = task.gist
    if wait and task.state in GOING:
        return f"{task.state}: {wait.text}"
    if task.state in ("queued", *RUNNING):
        stage = f"back with its agent ({note})" if note else task.state if live else "under way"
        return f"{stage}: {task.doing}" if task.doing and live else stage
    return f"{task.state}: {note}" if note else task.state


def usage(task: Task) -> str:
    parts = [duration(task.seconds), cost(task.dollars, task.unpriced)]
    return " · ".join([*parts, f"{task.tokens:,} tokens"] if task.tokens else parts)


def progress_card(task: Task, project: str, wait: Wait | None, live: bool = True) -> Card:
    """One that is not `live` is for a terminal, where every change is printed."""
    who = (f"asked by {task.asker.name}", task.agent, task.persona, task.effort)
    lines = [line(task.title or clipped(" ".join(task.request.split()), 300))]
    lines.append(line(dim(" · ".join(filter(None, (*who, task.model if live else ""))))))
    lines.append(line(strong(status(task, wait, live))))
    if task.turns and (live or task.state not in GOING):
        lines.append(line(usage(task)))
    if task.pull_url:
        lines.append(line(Span(task.pull_url, url=task.pull_url)))
    if task.metering in METERING:
        lines.append(line(dim(METERING[task.metering])))
    unpublished = task.workspace == "worktree" and task.head not in ("", task.start, task.published)
    onward = "pick" if task.part == "entrant" else "publish"
    publish = [onward] * (unpublished and task.state in ("done", "ended"))
    steering = () if task.part == "loser" else _ACTIONS.get(task.state, ("stop",))
    actions = (*steering, *publish, "log")
    buttons = tuple(Button(action.capitalize(), f"{action} {task.name}") for action in actions)
    return Card(f"Task {task.name} · {project}", tuple(lines), buttons, opens_thread=True)


def thread_card(speaker: str, text: str, mention: str) -> Card:
    first, *rest = text.strip().split("\n")
    called = (Span(mention, mention=mention), ", ") if mention else ()
    quoted = (item(part) for part in rest if part.strip())
    return Card(lines=(line(*called, strong(speaker), f" · {first}"), *quoted))


def task_item(task: Task, project: str, wait: Wait | None) -> Line:
    facts = (project, task.agent, task.asker.name, usage(task) if task.turns else "")
    return item(
        strong(task.name),
        f"  {status(task, wait)} · ",
        dim(" · ".join(filter(None, facts))),
        buttons=(Button("Log", f"log {task.name}"),),
    )
