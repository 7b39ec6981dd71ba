"""A race's standings, and what its thread is told."""

from collections.abc import Iterator

from bot.desk.standings import Placing, standings
from bot.tasks.races import Race, why_not_pickable
from bot.tasks.spend import cost, money
from bot.tasks.task import GOING, Task
from bot.wording import clipped
from handlers.cards.card import Button, Card, Line, dim, item, line, strong
from handlers.cards.tasks import status, usage

NUMBERS = tuple(f"{digit}\ufe0f\u20e3" for digit in "1234")
"""The reactions that pick, in the order of entry."""


def entered_as(task: Task) -> str:
    return f"{task.agent}:{task.persona}" if task.persona else task.agent


def race_card(race: Race, project: str, ceiling: float, live: bool = True) -> Card:
    """One that is not `live` is for a terminal, where every change is printed."""
    first = race.entrants[0]
    limit = f"ceiling {money(ceiling)}"
    if race.dollars and (live or not any(task.state in GOING for task in race.entrants)):
        unknown = any(task.unpriced or (task.turns and not task.dollars) for task in race.entrants)
        limit += f", used {cost(race.dollars, unknown)}"
    lines = [
        line(clipped(" ".join(first.request.split()), 300)),
        line(dim(f"asked by {first.asker.name} · from {first.start[:9]} · {limit}")),
        *(part for placing in standings(race) for part in _entrant(race, placing, project, live)),
    ]
    title = f"Race {race.id} · {project}"
    if race.ending:
        lines.append(line(strong(f"Over: {race.ending}."), " What each committed is kept."))
        return Card(title, tuple(lines), opens_thread=True)
    lines.append(line(dim("Best first. The first pick is final, and stops the rest.")))
    # In the order of entry, so that no button moves under somebody's finger.
    picks = (
        Button(f"Pick #{number}", f"pick {task.name}")
        for number, task in enumerate(race.entrants, 1)
        if not why_not_pickable(task)
    )
    return Card(title, tuple(lines), (*picks,), opens_thread=True)


def with_reaction_hint(card: Card) -> Card:
    """Only for a race's own message in Slack or Discord: on a copy, reactions do not count."""
    hint = line(dim(f"Reacting with an entrant's number, such as {NUMBERS[0]}, picks it too."))
    return Card(card.title, (*card.lines, hint), card.buttons, opens_thread=True)


def _entrant(race: Race, placing: Placing, project: str, live: bool) -> Iterator[Line]:
    task = placing.task
    quiet = task.state in GOING and not live
    if not race.ending and task.state in ("done", "ended"):
        state: str = task.state  # What was wrong when it ended may since have been ruled on.
    elif not race.ending:
        state = clipped(status(task, None, live), 160)
    elif task.part == "winner":
        state = "picked"
    else:
        state = "unfinished" if task.state in GOING else task.state
    who = (entered_as(task), *((task.model, usage(task)) if task.turns and not quiet else ()))
    name = strong(f"#{placing.number} {task.name}")
    about = line(name, f" · {state} · ", dim(" · ".join(filter(None, who))))
    reasons = " · ".join(placing.reasons), dim(placing.versus and f" · {placing.versus}")
    if not placing.reasons or quiet:
        yield about
    elif live:
        yield about
        show = Button(f"Show #{placing.number}", f"show {project}:{task.name}")
        yield item(*reasons, buttons=() if race.ending else (show,))
    else:  # A terminal prints only the lines that change, so each must say whose it is.
        yield line(*about.spans, " · ", *reasons)
