"""Races: asking for one, picking its winner, showing it and calling it off."""

import re
import time
from dataclasses import replace
from functools import partial

from bot.config.settings import Config
from bot.desk.standings import standings
from bot.errors import BadInput
from bot.tasks import budgets, drafting, orders, requests
from bot.tasks.contests import Contest, Contests
from bot.tasks.races import FEWEST, MOST, Race, Races, race_number
from bot.tasks.spend import money
from bot.tasks.store import Tasks
from bot.tasks.task import GOING, Task
from bot.wording import listed
from handlers.cards.card import Card, dim, item, line, sentence, strong
from handlers.cards.races import entered_as, race_card
from handlers.cards.tasks import METERING, status
from handlers.commands.caller import Caller, Seat
from handlers.commands.declaration import (
    PROJECT,
    TASK,
    TEMPLATE,
    Answer,
    Param,
    Pending,
    Role,
    command,
)
from handlers.commands.queuing import WAIT
from handlers.commands.task_views import task_data


@command(
    "race",
    "Give several agents the same request, then pick the best result",
    Param("words", "What you want done", "words"),
    Param("agents", "Two to four, such as claude,codex,claude:PERSONA", "option", required=True),
    Param("ceiling", "Dollars for all together; by default, a task's limit for each", "option"),
    TEMPLATE,
    WAIT,
    PROJECT,
    role=Role.MEMBER,
    records=True,
)
def race(
    caller: Caller,
    config: Config,
    tasks: Tasks,
    words: str,
    agents: str,
    ceiling: str,
    template: str,
    wait: bool,
) -> Answer:
    from bot.crew.outcomes import failed

    template, words = drafting.worded(config, template, words)
    if not words:
        raise BadInput("Say what you want done, as in: race fix the rounding --agents claude,codex")
    seat = caller.one_seat()
    lookout, state = seat.lookout, tasks.journal.file.parent
    entries = _entries(config, agents)
    dollars = requests.amount_in(ceiling) or lookout.project.task_dollars * len(entries)
    obstacles = [_obstacle(config, seat, agent) for agent, _ in entries]
    if all(obstacles):
        raise BadInput(f"No entrant can start. {' '.join(dict.fromkeys(obstacles))}")
    draft = partial(drafting.draft, config, lookout.project, lookout.id, state, caller.asker, words)
    start, taken = lookout.glance().trunk.head, lookout.task_branches()
    drafts = [replace(draft(a), persona=p, template=template, start=start) for a, p in entries]
    contest = Contest(
        project=lookout.id, kind="race", dollars=dollars, asker=caller.asker, at=time.time()
    )
    with tasks.journal.transaction():
        begun = Races(tasks).begin(contest, drafts, taken, caller.act)
        for task, obstacle in zip(begun.entrants, obstacles, strict=True):
            if obstacle and task.state == "queued":
                tasks.update(task.id, partial(failed, tasks, cause=obstacle))
    begun = Races(tasks).get(begun.contest.number)
    return Answer(
        _queued(begun, seat), _data(begun), _pending(tasks, begun, seat) if wait else None
    )


@command(
    "pick",
    "Pick the winner of a race, and stop the rest",
    replace(TASK, help="An entrant, as the standings name it"),
    role=Role.MEMBER,
    records=True,
)
def pick(caller: Caller, tasks: Tasks, task: str) -> Answer:
    refuse_a_race(caller, tasks, task)
    found, seat = caller.task(tasks, _entrant_numbered(caller, tasks, task) or task)
    if seat is None:
        raise BadInput(f"{found.name} is in another project. Pass its --repo or --config.")
    seat.lookout.glance()  # It notices an entrant that somebody has merged meanwhile.
    publishes = seat.lookout.project.auto_publish
    decided = Races(tasks).pick(found.id, caller.act, publishes)
    follows = " It will be published." * (publishes and orders.ended_cleanly(found))
    card = sentence(
        strong(found.name),
        f" wins {decided.id}. The rest are stopped; their work is kept.{follows}",
    )
    return Answer(card, task_data(found) | _data(decided))


def _entrant_numbered(caller: Caller, tasks: Tasks, typed: str) -> str:
    """Its name, when `typed` is a number and only one race is open."""
    if not (spelt := re.fullmatch(r"#?([1-9])", typed)):
        return ""
    contests = (c for id in caller.projects for c in Contests(tasks.journal).of_project(id, "race"))
    races = Races(tasks).numbered(c.number for c in contests if not c.facts.get("ending"))
    if len(races) == 1 and int(spelt[1]) <= len(races[0].entrants):
        return races[0].entrants[int(spelt[1]) - 1].name
    names = listed([task.name for race in races for task in race.entrants], 12)
    raise BadInput(f"Name the entrant: {names}." if races else "No race is open here.")


def race_named(caller: Caller, tasks: Tasks, typed: str) -> tuple[Race, Seat] | None:
    if (number := race_number(typed)) is None or tasks.named(typed.casefold()):
        return None
    found = next(iter(Races(tasks).numbered([number])), None)
    seat = found and caller.seat_in(found.contest.project)
    return (found, seat) if found and seat else None


def refuse_a_race(caller: Caller, tasks: Tasks, typed: str) -> None:
    if named := race_named(caller, tasks, typed):
        id, names = named[0].id, ", ".join(task.name for task in named[0].entrants)
        raise BadInput(f"{id} is a race. Name one of {names}; or drop {id} to call it off.")


def called_off(caller: Caller, tasks: Tasks, found: Race) -> Answer:
    ended = Races(tasks).call_off(found.contest.number, caller.act)
    said = " is called off. Its entrants are stopped; their work is kept."
    return Answer(sentence(strong(ended.id), said), _data(ended))


def shown(tasks: Tasks, found: Race, seat: Seat) -> Answer:
    branches, number = [task.branch for task in found.entrants], found.contest.number
    seat.lookout.look(include=branches, read_now=branches, reads=False, forecasts=False)
    now = Races(tasks).get(number)
    card = race_card(now, seat.name, budgets.shared(tasks.journal, number).limit)
    return Answer(replace(card, opens_thread=False), _data(now))


def _entries(config: Config, typed: str) -> list[tuple[str, str]]:
    """Each agent, and its persona if it has one."""
    named = re.findall(r"[^\s,]+", typed)
    if not FEWEST <= len(named) <= MOST:
        raise BadInput(
            f"A race takes {FEWEST} to {MOST} entrants, not {len(named)}. Separate them with commas"
            " and no spaces. The same agent may enter twice."
        )
    return [
        (
            drafting.chosen("agent", agent, config.agents),
            persona and drafting.chosen("persona", persona, config.personas),
        )
        for agent, _, persona in (entry.partition(":") for entry in named)
    ]


def _obstacle(config: Config, seat: Seat, agent: str) -> str:
    try:
        drafting.usable_agent(config, seat.lookout.project, agent)
    except BadInput as error:
        return str(error)
    return ""


def _queued(begun: Race, seat: Seat) -> Card:
    def fate(task: Task) -> str:
        if task.state == "failed":
            return f" · cannot start: {task.gist}"
        return f" · {METERING[task.metering]}" if task.metering in METERING else ""

    limit, own = money(begun.contest.dollars), money(seat.lookout.project.task_dollars)
    where = f" in {seat.name}, under a ceiling of {limit} for all. Each also has its own of {own}."
    entrants = (
        item(strong(f"#{number} {task.name}"), f" for {entered_as(task)}", dim(fate(task)))
        for number, task in enumerate(begun.entrants, 1)
    )
    return Card(lines=(line("Queued race ", strong(begun.id), where), *entrants))


def _pending(tasks: Tasks, begun: Race, seat: Seat) -> Pending:
    ids = frozenset(task.id for task in begun.entrants)

    def settled() -> Answer | None:
        going = any(task.state in GOING for task in tasks.numbered(ids))
        return None if going else shown(tasks, begun, seat)

    def progress() -> str:
        return "; ".join(f"{task.name}: {status(task, None)}" for task in tasks.numbered(ids))

    return Pending(settled, progress, tasks=ids)


def _data(found: Race) -> dict[str, object]:
    entrants = [
        task_data(found.entrants[placing.number - 1])
        | {
            "number": placing.number,
            "persona": placing.task.persona or None,
            "reasons": [*placing.reasons, *filter(None, [placing.versus])],
        }
        for placing in standings(found)
    ]
    return {
        "race": found.id,
        "ceiling": found.contest.dollars,
        "ending": found.ending or None,
        "winner": next((task.name for task in found.entrants if task.part == "winner"), None),
        "entrants": entrants,
    }
