"""Listing, switching and scheduling watches."""

import re
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from bot import process
from bot.config.settings import Config
from bot.errors import BadInput, suggestion
from bot.tasks import drafting
from bot.tasks.errands import Errand
from bot.tasks.store import Tasks, slug
from bot.watches import scheduled, sightings
from bot.watches.catalogue import BUILT_IN, Entry, entries
from bot.watches.sightings import Found, Sightings
from bot.watches.standing import Mode, Standings
from bot.wording import listed
from handlers.cards.card import Card, Line, dim, heading, line, sentence, strong
from handlers.cards.watches import entry_lines, found_items
from handlers.commands import errands
from handlers.commands.caller import Caller, Seat
from handlers.commands.declaration import PROJECT, Answer, Param, Role, command

_NAME = Param("name", "A watch, as watches names it", "word", required=True)


@command(
    "watches",
    "Each watch's mode, looks and arithmetic; or one watch's open findings",
    replace(_NAME, required=False),
    PROJECT,
    role=Role.MEMBER,
)
def list_watches(caller: Caller, config: Config, tasks: Tasks, name: str) -> Answer:
    seats, now = [caller.one_seat()] if name else caller.seats, time.time()
    lines: list[Line] = []
    data: dict[str, list[object]] = {"watches": []}
    for seat in seats:
        lines += [heading(seat.name)] * (len(seats) > 1)
        for entry in [_entry(seat, tasks, name)] if name else _entries(seat, tasks).values():
            lines += entry_lines(entry, now)
            data["watches"].append(_entry_data(entry, now))
    if name:
        found = Sightings(tasks.journal, seat.lookout.id, entry.watch.name).still_open()[::-1]
        names = {task.id: task.name for task in tasks.numbered(one.task or 0 for one in found)}
        lines += [heading("Open findings"), *found_items(found, names)] if found else []
        data["findings"] = [found_data(one, tasks) for one in found]
    else:
        who = "The rules and the judge" if config.judge.on else "The rules"
        lines.append(line(dim(f"{who} need no switch here: they read work as it settles.")))
    return Answer(Card(f"Watches · {', '.join(seat.name for seat in seats)}", tuple(lines)), data)


@command(
    "watch",
    "Have a watch look now; admins also turn one on or off, or remove a schedule",
    Param("action", "What to do", "word", required=True, choices=("on", "off", "look", "remove")),
    _NAME,
    Param("agents", "With on: let it start agents, not only tell", "flag"),
    PROJECT,
    role=Role.MEMBER,
    records=True,
)
def watch(
    caller: Caller, config: Config, tasks: Tasks, action: str, name: str, agents: bool
) -> Answer:
    seat = caller.one_seat()
    entry = _entry(seat, tasks, name)
    name = entry.watch.name
    if agents and action != "on":
        raise BadInput(f"--agents goes with on: watch on {name} --agents")
    if action != "look" or entry.standing.cron:
        caller.acting_as(Role.ADMIN)
    if action == "look":

        def data(outcome: Mapping[str, Any]) -> dict[str, object]:
            found = sightings.numbered(tasks.journal, outcome["findings"])
            return {**outcome, "findings": [found_data(one, tasks) for one in found]}

        errand = Errand(project=seat.lookout.id, kind="look", subject=name)
        return errands.send(caller, seat, tasks, errand, f"Looking with the {name} watch", data)
    standings = Standings(tasks.journal, seat.lookout.id)
    if action == "remove":
        if not entry.standing.cron:
            raise BadInput(f"Only a schedule can be removed. Say watch off {name}.")
        standings.remove(name, caller.act)
        return Answer(sentence(strong(name), " is removed."), {"name": name})
    agents = agents or (action == "on" and bool(entry.standing.cron))  # It does nothing else.
    if action == "on" and entry.lacks:
        raise BadInput(f"The {name} watch cannot work here. {entry.lacks}")
    if agents and not entry.watch.acts:
        raise BadInput(f"The {name} watch only ever tells.")
    if agents and entry.watch.needs_an_agent:
        drafting.usable_agent(config, seat.lookout.project, entry.settings.agent)
    mode: Mode = "off" if action == "off" else "agents" if agents else "tell"
    standings.switch(name, mode, caller.act, time.time())
    return _as_it_stands(seat, tasks, name)


@command(
    "schedule",
    "Start an agent on a request each time a cron line comes round",
    Param("words", 'A cron line, then the request: "0 9 * * 1" tidy the docs', "words", True),
    Param("agent", "One under [agents] in the config", "option"),
    Param("name", "What watches will call it; an earlier one of that name is replaced", "option"),
    PROJECT,
    role=Role.ADMIN,
    records=True,
)
def schedule(
    caller: Caller, config: Config, tasks: Tasks, words: str, agent: str, name: str
) -> Answer:
    seat = caller.one_seat()
    when, request = scheduled.when_and_what(words)
    drafting.usable_agent(config, seat.lookout.project, agent)
    standings, chosen = Standings(tasks.journal, seat.lookout.id), slug(name or request)
    with tasks.journal.transaction():
        known = _entries(seat, tasks)
        if name and chosen in BUILT_IN:
            raise BadInput(f"There is already a watch called {chosen}. Choose another --name.")
        if not name:  # The same words get a new time; other words, a new name.
            names = (chosen, *(f"{chosen}-{number}" for number in range(2, len(known) + 2)))
            chosen = next(
                n for n in names if n not in known or known[n].standing.request == request
            )
        if standings.note(chosen, "scheduled", f"{when} {request}", caller.act):
            new = replace(
                standings.of(chosen), mode="agents", cron=when, request=request, agent=agent
            )
            standings.keep(chosen, replace(new, counts_from=time.time()))
    return _as_it_stands(seat, tasks, chosen)


@command(
    "dismiss",
    "Close a watch's finding, so that no agent takes it up",
    Param("id", "A watch's finding, such as W12", "word", required=True),
    Param("why", "Your reason", "words"),
    role=Role.MEMBER,
    records=True,
)
def dismiss(caller: Caller, tasks: Tasks, id: str, why: str) -> Answer:
    if not (sighted := sighting_named(caller, tasks, id)):
        raise BadInput(f"There is no watch's finding {id} here. See watches.")
    note = f"Dismissed by {caller.name}" + f": {why}" * bool(why)
    with tasks.journal.transaction():
        (found,) = sightings.numbered(tasks.journal, [sighted[0].number])
        found = replace(found, state="dismissed", waiting=False, note=f"{note.rstrip('.')}.")
        sightings.save(tasks.journal, found, "dismissed", caller.act)
    return Answer(sentence(strong(found.id), " is dismissed."), found_data(found, tasks))


def sighting_named(caller: Caller, tasks: Tasks, typed: str) -> tuple[Found, Seat] | None:
    """The watch's finding with this id, such as W12, if there is one within reach."""
    spelt = re.fullmatch(r"[Ww](\d{1,15})[.,:;]?", typed)
    for found in sightings.numbered(tasks.journal, [int(spelt[1])] if spelt else []):
        if seat := caller.seat_in(found.project):
            return found, seat
    return None


def found_data(found: Found, tasks: Tasks) -> dict[str, object]:
    seen = found.sighting
    return {
        "id": found.id,
        "watch": found.watch,
        "key": seen.key,
        "title": seen.title,
        "details": seen.details,
        "url": seen.url or None,
        "state": found.state,
        "task": found.task and tasks.get(found.task).name,
        "note": found.note,
    }


def _entries(seat: Seat, tasks: Tasks) -> dict[str, Entry]:
    bot, id = process.running(tasks.journal), seat.lookout.id
    return entries(
        seat.lookout, Standings(tasks.journal, id), bot.lacks.get(str(id)) if bot else None
    )


def _entry(seat: Seat, tasks: Tasks, typed: str) -> Entry:
    known = _entries(seat, tasks)
    if not (entry := known.get(typed.casefold().rstrip(".,!"))):
        hint = suggestion(typed, known) or f" The watches are {listed(list(known), 10)}."
        raise BadInput(f"There is no watch called {typed}.{hint}")
    return entry


def _as_it_stands(seat: Seat, tasks: Tasks, name: str) -> Answer:
    entry, now = _entry(seat, tasks, name), time.time()
    return Answer(Card(lines=tuple(entry_lines(entry, now))), _entry_data(entry, now))


def _entry_data(entry: Entry, now: float) -> dict[str, object]:
    standing = entry.standing
    return {
        "project": entry.lookout.project.name,
        "name": entry.watch.name,
        "mode": entry.mode,
        "schedule": entry.schedule,
        "last_look": standing.last_at,
        "last_outcome": standing.last_outcome or None,
        "next_look": entry.next_look(now),
        "held": standing.held,
        "looks": standing.looks,
        "could_not_look": standing.could_not,
        "findings": standing.findings,
        "agents": standing.agents,
    }
