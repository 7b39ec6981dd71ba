"""Agents that repeat one failing call, or have gone silent."""

from collections import Counter
from collections.abc import Iterator

from bot.tasks.store import STUMBLED
from bot.tasks.task import Task
from bot.watches.seen import Seen, Sighting, digest
from bot.watches.watch import View, Watch
from bot.wording import clipped, counted, duration

_OTHER_CALLS = 2
"""With more than this between the repeats, it is trying things, as in a round of edit and test."""


def look(view: View) -> Seen:
    working = [
        t
        for t in view.tasks.in_states("working")
        if t.project == view.lookout.id and t.part != "replay"
    ]
    found = [sighting for task in working if task.turns for sighting in _trouble(view, task)]
    ended = {old.sighting.thing for old in view.earlier.still_open()} - {s.thing for s in found}
    return Seen(
        sightings=tuple(found),
        reason=f"{counted(len(working), 'agent')} at work.",
        over=tuple(ended),
    )


def _trouble(view: View, task: Task) -> Iterator[Sighting]:
    settings = view.project.watches.circles
    entries = view.tasks.logged(task.id, 20 * settings.repeats)
    advice = f"See log {task.name}. You can tell it something, or stop it."
    failures, calls = Counter[str](), 0
    for _, kind, text in reversed(entries):
        if kind == "told" or calls >= settings.repeats + _OTHER_CALLS:
            break
        calls += kind == "did"
        failures.update([text] * (kind == STUMBLED))
    for call, times in failures.most_common(1):
        if times >= settings.repeats:
            yield Sighting(
                key=f"{task.name} {task.turns} {digest([call])}",
                thing=f"{task.name} repeats",
                title=f"{task.name} keeps repeating a call that fails",
                details=(advice,),
                excerpt=clipped(call, 300),
            )
    last = max([task.changed_at, *(at for at, _, _ in entries)])
    if view.now - last >= settings.silent_minutes * 60:
        yield Sighting(
            key=f"{task.name} silent {last}",
            thing=f"{task.name} silent",
            title=f"{task.name} has been silent for over {duration(settings.silent_minutes * 60)}",
            details=(*[f"Last: {task.doing}"] * bool(task.doing), advice),
        )


WATCH = Watch(
    name="circles",
    tells="an agent that repeats one failing call, or is silent for too long",
    schedule="* * * * *",
    look=look,
)
