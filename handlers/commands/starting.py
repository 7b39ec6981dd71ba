"""Asking for new work."""

import re
from dataclasses import replace
from datetime import datetime

from bot.config.settings import Config
from bot.errors import BadInput
from bot.tasks import drafting, requests
from bot.tasks.store import Tasks, slug
from bot.tasks.task import DONE_RULES, DoneRule
from handlers.commands.caller import Caller
from handlers.commands.declaration import PROJECT, TEMPLATE, Answer, Param, Role, command
from handlers.commands.queuing import AGENT, PERSONA, WAIT, drafted, queue


@command(
    "start",
    "Start an agent on a request",
    Param("words", "What you want done", "words"),
    AGENT,
    PERSONA,
    TEMPLATE,
    Param("after", "Wait for these tasks, separated by commas", "option"),
    Param("at", "Wait until this time, such as 18:30 or 2h", "option"),
    Param("done", "When it counts as done", "option", choices=DONE_RULES),
    Param("effort", "The effort that it belongs to", "option"),
    Param("projects", "Start one task in each of these, separated by commas", "option"),
    Param("outside", "The request quotes outside text, so close the agent's network", "flag"),
    WAIT,
    PROJECT,
    role=Role.MEMBER,
    records=True,
)
def start(
    caller: Caller,
    config: Config,
    tasks: Tasks,
    words: str,
    agent: str,
    persona: str,
    template: str,
    after: str,
    at: str,
    done: DoneRule,
    effort: str,
    projects: str,
    outside: bool,
    wait: bool,
) -> Answer:
    template, words = drafting.worded(config, template, words)
    if not words:
        raise BadInput("Say what you want done, as in: start fix the rounding in invoices")
    seats = [caller.within(name).one_seat() for name in names_in(projects)] or [caller.one_seat()]
    anywhere = replace(caller, seats=caller.wider or caller.seats).acting_as(Role.MEMBER)
    awaited = tuple(anywhere.task(tasks, name)[0].id for name in names_in(after))
    name = slug(words)
    if effort or len(seats) > 1:
        effort = slug(effort) if effort else tasks.unused_effort(name)
    drafts = [
        replace(
            drafted(caller, config, tasks, seat, words, agent, persona),
            template=template,
            after=awaited,
            not_before=requests.time_in(at, datetime.now(seat.lookout.project.zone)) if at else 0,
            done_rule=done or "said",
            effort=effort,
            outside=outside,
        )
        for seat in seats
    ]
    names = [f"{name}-{slug(seat.name)}" for seat in seats] if len(seats) > 1 else [name]
    return queue(caller, config, tasks, zip(seats, drafts, names, strict=True), wait)


def names_in(typed: str) -> list[str]:
    return list(dict.fromkeys(filter(None, re.split(r"\s*,\s*", typed.strip()))))
