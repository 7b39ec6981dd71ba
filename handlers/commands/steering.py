"""Steering a task that exists: tell, stop, retry, finish, drop, after and extend."""

import re
import time
from collections.abc import Callable
from dataclasses import replace

from bot.config.settings import Config
from bot.errors import BadInput
from bot.judge.judgements import Judgements
from bot.tasks import budgets, orders
from bot.tasks.races import Race, Races
from bot.tasks.requests import amount_in
from bot.tasks.spend import money
from bot.tasks.store import Tasks
from bot.tasks.task import Task
from handlers.cards.card import sentence, strong
from handlers.commands import racing
from handlers.commands.caller import Caller
from handlers.commands.declaration import PROJECT, TASK, Answer, Command, Param, Role, command
from handlers.commands.starting import names_in
from handlers.commands.task_views import task_data


def _order(name: str, help: str, *params: Param) -> Callable[[Callable[..., Answer]], Command]:
    return command(name, help, TASK, *params, role=Role.MEMBER, records=True)


@_order("tell", "Send words to a task's agent", Param("words", "What to say", "words", True))
def tell(caller: Caller, tasks: Tasks, task: str, words: str) -> Answer:
    told = _obey(caller, tasks, task, "tell", lambda t: orders.tell(t, caller.name, words), words)
    return _answer(told, "will hear that" + " once it is extended" * (told.state == "over-budget"))


@_order("stop", "Stop a task's agent, and keep its work")
def stop(caller: Caller, tasks: Tasks, task: str) -> Answer:
    stopped = _obey(caller, tasks, task, "stop", lambda t: orders.stop(t, caller.name))
    return _answer(stopped, "is stopped. Its work is kept, and retry goes on from there")


@_order("retry", "Have a task's agent go on from where it was")
def retry(caller: Caller, tasks: Tasks, task: str) -> Answer:
    return _answer(_obey(caller, tasks, task, "retry", orders.retry), "is queued again")


@_order("finish", "Call a task done, whatever its done rule")
def finish(caller: Caller, tasks: Tasks, task: str) -> Answer:
    return _answer(_obey(caller, tasks, task, "finish", orders.finish), "is done")


@_order("drop", "Give up on a task or a race, and take it off the desk")
def drop(caller: Caller, tasks: Tasks, task: str) -> Answer:
    if race := racing.race_named(caller, tasks, task):
        return racing.called_off(caller, tasks, race[0])
    dropped = _obey(caller, tasks, task, "drop", lambda t: orders.drop(t, caller.name))
    kept = ". What it committed is kept" * bool(dropped.turns)
    return _answer(
        dropped,
        f"is dropped{kept}" + ". Its pull request is left as it is" * bool(dropped.pull_url),
    )


@_order(
    "after",
    "Change what a queued task waits for",
    Param("others", "Tasks, separated by commas; or none", "words", required=True),
)
def after(caller: Caller, tasks: Tasks, task: str, others: str) -> Answer:
    names = [] if others.casefold() == "none" else names_in(re.sub(r"\s+", ",", others))
    ids = [caller.task(tasks, name)[0].id for name in names]
    changed = _obey(
        caller, tasks, task, "after", lambda t: orders.wait_for(t, ids, tasks.get), others
    )
    return _answer(changed, f"now waits for {', '.join(names) or 'no other task'}")


@command(
    "extend",
    "Raise a task's limits, or today's",
    replace(TASK, help="A task, a race such as R2, or the word today"),
    Param("dollars", "How many more; by default, as many again", "word"),
    Param("minutes", "How many more minutes", "option"),
    PROJECT,
    role=Role.ADMIN,
    records=True,
)
def extend(
    caller: Caller, config: Config, tasks: Tasks, task: str, dollars: str, minutes: str
) -> Answer:
    for id in caller.projects:
        Judgements(tasks.journal, id).retry_now()
    if task.casefold() == "today":
        return _extend_today(caller, config, tasks, amount_in(dollars))
    if race := racing.race_named(caller, tasks, task):
        return _extend_race(caller, tasks, race[0], amount_in(dollars))
    found, seat = caller.task(tasks, task)
    if seat is None:
        raise BadInput(f"{found.name} is in another project. Pass its --repo or --config.")
    project = seat.lookout.project
    more_dollars, more_minutes = amount_in(dollars), amount_in(minutes)
    ceilings = budgets.over(found, tasks.journal, config, project, time.time())
    blocker = budgets.in_the_way(found, ceilings)
    if not (more_dollars or more_minutes):
        more_dollars, more_minutes = project.task_dollars, project.task_minutes

    def raised(old: Task) -> Task:
        # Raising its own limit would not help while a wider one is in the way.
        for ceiling in ceilings:
            if (ceiling.daily or ceiling.shared) and (ceiling.reached or ceiling is blocker):
                budgets.extend_today(tasks.journal, ceiling, more_dollars, caller.act)
        return replace(
            old,
            extra_dollars=old.extra_dollars + more_dollars,
            extra_minutes=old.extra_minutes + more_minutes,
        )

    found = _obey(caller, tasks, task, "extend", raised, f"{more_dollars} {more_minutes}")
    now = budgets.over(found, tasks.journal, config, project, time.time())
    known = [c.text for c in now if c.unit == "minutes" or found.dollars or c.used or dollars]
    return _answer(found, f"is extended, with {', '.join(known)} used")


def _extend_race(caller: Caller, tasks: Tasks, race: Race, dollars: float) -> Answer:
    number, dollars = race.contest.number, dollars or race.contest.dollars
    budgets.extend_today(tasks.journal, budgets.shared(tasks.journal, number), dollars, caller.act)
    used = budgets.shared(tasks.journal, number).text
    return Answer(sentence(strong(race.id), f" is extended, with {used} used."), {"added": dollars})


def _extend_today(caller: Caller, config: Config, tasks: Tasks, dollars: float) -> Answer:
    def ceilings() -> dict[str, budgets.Ceiling]:
        return {
            ceiling.key: ceiling
            for id, project in caller.projects.items()
            for ceiling in budgets.daily(tasks.journal, config, time.time(), project, id)
        }

    before = list(ceilings().values())
    dollars = dollars or config.task_dollars
    for ceiling in [ceiling for ceiling in before if ceiling.near] or before[:1]:
        budgets.extend_today(tasks.journal, ceiling, dollars, caller.act)
    used = ", ".join(ceiling.text for ceiling in ceilings().values())
    return Answer(sentence(f"Added {money(dollars)} for today: {used} used."), {"added": dollars})


def _obey(
    caller: Caller,
    tasks: Tasks,
    typed: str,
    order: str,
    change: Callable[[Task], Task],
    text: str = "",
) -> Task:
    def unless_out_of_its_race(task: Task) -> Task:
        Races(tasks).refuse_if_out(task)
        if task.part == "replay" and order in ("tell", "retry", "finish", "after"):
            raise BadInput(f"{task.name} is part of a replay, which nobody may steer.")
        return change(task)

    racing.refuse_a_race(caller, tasks, typed)
    id = caller.task(tasks, typed)[0].id
    return tasks.obey(id, order, text, caller.act, unless_out_of_its_race)


def _answer(task: Task, effect: str) -> Answer:
    return Answer(sentence(strong(task.name), f" {effect}."), task_data(task))
