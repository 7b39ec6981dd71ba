"""What each of a person's orders does to a task. Pure; the worker then makes it so."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from bot.errors import BadInput
from bot.secrets import mask
from bot.tasks.task import GOING, Task

_CARRY_ON = "Carry on from where you were. If something went wrong, try another way."
UNMET = {
    "committed": "it is done once it has a commit",
    "merged": "it is done once it has landed",
    "manual": "it is done when somebody says finish",
}


def told(task: Task, message: str) -> Task:
    return replace(task, conversation=(*task.conversation, mask(message)))


def as_asked(task: Task) -> str:
    """The request, and what people have added to it."""
    added = (message for message in task.conversation if message.split("\n")[0].endswith(" says:"))
    return "\n\n".join((task.request, *added))


def tell(task: Task, who: str, words: str) -> Task:
    if task.state == "dropped":
        raise BadInput(f"{task.name} was dropped. To take it up again, retry {task.name}.")
    task = replace(told(task, f"{who} says:\n{words}"), rounds=0)
    return task if task.state in (*GOING, "over-budget") else _requeued(task)


def retry(task: Task) -> Task:
    if task.state in ("queued", "working", "checking"):
        raise BadInput(f"{task.name} is already {task.state}.")
    if task.state == "over-budget":
        raise BadInput(f"{task.name} is out of budget. An admin can extend {task.name}.")
    return _requeued(told(task, _CARRY_ON) if task.turns else task)


def stop(task: Task, who: str) -> Task:
    if task.state not in (*GOING, "asking", "over-budget"):
        raise BadInput(f"{task.name} is not running: it is {task.state}.")
    return replace(task, state="stopped", note=f"{who} stopped it")


def finish(task: Task) -> Task:
    return replace(task, state="done", note="", signed_off=True)


def drop(task: Task, who: str) -> Task:
    return replace(task, state="dropped", note=f"{who} dropped it")


def ended_cleanly(task: Task) -> bool:
    """Its agent finished with commits, and nothing was found wrong with them."""
    finished = task.state in ("done", "ended") and not task.signed_off
    return finished and task.head not in ("", task.start) and task.note in ("", *UNMET.values())


def wait_for(task: Task, others: Iterable[int], look_up: Callable[[int], Task]) -> Task:
    if task.start or task.state != "queued":
        raise BadInput(f"Only a task that has yet to start can wait, and {task.name} is past that.")
    after = tuple(dict.fromkeys(others))
    routes: Mapping[int, list[str]] = {id: [task.name] for id in after}
    seen: set[int] = set()
    while routes:
        if task.id in routes:
            raise BadInput(f"That would be a cycle: {' → '.join([*routes[task.id], task.name])}.")
        seen.update(routes)
        routes = {
            further: [*route, step.name]
            for id, route in routes.items()
            for step in [look_up(id)]
            for further in step.after
            if further not in seen
        }
    return replace(task, after=after)


def _requeued(task: Task) -> Task:
    return replace(
        task,
        state="queued",
        note="",
        not_before=0 if task.start else task.not_before,
        rounds=0,
        interruptions=0,
        signed_off=False,
    )
