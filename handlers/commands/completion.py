"""What may be typed next, going by the declarations."""

from collections.abc import Iterator, Sequence

from bot.desk.lookout import Lookout
from bot.errors import LanddeskError
from bot.judge.questions import QUESTIONS
from bot.watches.catalogue import BUILT_IN
from handlers.commands.registry import NAMES, named


def next_words(lookouts: Sequence[Lookout], typed: list[str]) -> list[str]:
    if not typed:
        return list(NAMES)
    if typed[0].casefold() not in NAMES:
        return []
    command = named(typed[0])
    if typed[-1] == "--project":
        return [lookout.project.name for lookout in lookouts]
    options = [f"--{param.name}" for param in command.params if param.kind in ("flag", "option")]
    slots = [param for param in command.params if param.kind == "word"]
    filled = sum(not word.startswith("--") for word in typed[1:])
    if filled >= len(slots):
        return options
    slot = slots[filled]
    if command.name in ("watch", "watches") and slot.name == "name":
        return [*BUILT_IN, *options]
    if command.name in ("approve", "decline"):
        return options
    return [*(slot.choices or _values(slot.name, lookouts)), *options]


def _values(slot: str, lookouts: Sequence[Lookout]) -> Iterator[str]:
    if slot == "topic":
        yield from NAMES
        return
    for lookout in lookouts:
        try:
            look = lookout.glance()
        except LanddeskError:
            continue
        if slot == "task":
            yield from (task.name for task in look.tasks.values())
        elif slot == "id":
            yield from (finding.id for finding in look.findings)
        else:
            yield from (row.work.name for row in look.rows)
            yield from (row.facts.task.name for row in look.rows if row.facts.task)
            yield from (race.id for race in look.races)
    if slot in ("what", "name"):
        yield from QUESTIONS
