"""What a watch may do about a sighting that waits for an agent. Pure."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from bot.tasks.task import GOING, Task
from bot.watches.sightings import Found

MOST_AGENTS_PER_LOOK = 2
MOST_ATTEMPTS = 2


@dataclass(frozen=True)
class Hold:
    why: str
    for_good: bool = False


def hold_on(
    found: Found,
    same_thing: Sequence[Found],
    tasks: Mapping[int, Task],
    started: set[int],
    on_the_desk: Collection[str],
) -> Hold | None:
    """`started` holds the tasks that this look has already set going."""
    remedy = found.sighting.remedy
    assert remedy
    tried = [other for other in same_thing if other.task and other.state != "over"]
    earlier = [tasks[other.task] for other in tried if other.task]
    if remedy.task in started:
        earlier = [task for task in earlier if task.id != remedy.task]
    if busy := next((task for task in earlier if task.state in GOING), None):
        return Hold(f"It waits for {busy.name}, which is still at work on this.")
    # A second fix would be the same as the first, and a second bump would collide with it.
    good = (t for t in earlier if t.state == "done" and not t.note and t.branch in on_the_desk)
    if (remedy.gives_up or remedy.bumps) and not remedy.task and (ready := next(good, None)):
        return Hold(f"It waits until {ready.name}, which is finished, has landed or is dropped.")
    if remedy.gives_up and sum(other.attempts for other in tried) >= MOST_ATTEMPTS:
        fates = {t.name: t.state + f": {t.gist}" * bool(t.gist) for t in earlier}
        told = ", ".join(f"{name} ({fate})" for name, fate in fates.items())
        return Hold(f"It is still wrong after two attempts, so it needs a person: {told}.", True)
    if remedy.task in started:
        return None
    if remedy.task and (own := tasks[remedy.task]).state not in ("done", "ended"):
        return Hold(f"It waits, because {own.name} is {own.state}.")
    if len(started) >= MOST_AGENTS_PER_LOOK:
        return Hold(f"It waits its turn: one look starts {MOST_AGENTS_PER_LOOK} agents at most.")
    return None


def never_got_going(task: Task) -> bool:
    untouched = task.head in ("", task.start) and not (task.said or task.tokens)
    return task.state == "failed" and untouched
