"""Commands that the worker carries out: publish and refresh."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from bot.errors import BadInput, LanddeskError
from bot.publishing.publish import refuse_unless_publishable
from bot.tasks.errands import Errand, Errands
from bot.tasks.store import Tasks
from handlers.cards.card import sentence
from handlers.cards.errands import errand_card, failure
from handlers.commands.caller import Caller, Seat
from handlers.commands.declaration import PROJECT, TASK, Answer, Param, Pending, Role, command
from handlers.commands.naming import find_work


@command(
    "publish",
    "Push a task's branch, and open or update its pull request",
    TASK,
    Param("reason", "Why to publish it although its checks are red", "words"),
    role=Role.MEMBER,
    records=True,
)
def publish(caller: Caller, tasks: Tasks, task: str, reason: str) -> Answer:
    if re.match(r"[-—–]", reason):
        raise BadInput(f"publish has no option {reason.split()[0]}. Nothing was pushed.")
    if re.fullmatch(r"[#!]?\d+", task) and not tasks.named(task):
        task = find_work(caller, task).row.work.name
    found, seat = caller.task(tasks, task)
    if seat is None:
        raise BadInput(f"{found.name} is in another project. Pass its --repo or --config.")
    refuse_unless_publishable(found)
    errand = Errand(project=found.project, kind="publish", subject=found.name, words=reason)
    about = {"task": found.name, "branch": found.branch}
    return send(caller, seat, tasks, errand, f"Publishing {found.name}", lambda o: {**about, **o})


@command(
    "refresh",
    "Fetch now, and ask the forge about pull requests and CI",
    PROJECT,
    role=Role.MEMBER,
    records=True,
)
def refresh(caller: Caller, tasks: Tasks) -> Answer:
    seat = caller.one_seat()
    errand = Errand(project=seat.lookout.id, kind="refresh")
    return send(caller, seat, tasks, errand, f"Refreshing {seat.name}", dict)


def send(
    caller: Caller,
    seat: Seat,
    tasks: Tasks,
    errand: Errand,
    doing: str,
    data: Callable[[Mapping[str, Any]], Mapping[str, object]],
) -> Answer:
    errands = Errands(tasks.journal)
    number = errands.request(replace(errand, asker=caller.asker), caller.act.cause)

    def finished() -> Answer | None:
        if (now := errands.get(number)).outcome is None:
            return None
        if failed := failure(now):
            raise LanddeskError(failed)
        return Answer(errand_card(now, seat.name, tasks), data(now.outcome))

    pending = Pending(finished, lambda: doing, errand=number)
    return Answer(sentence(f"{doing}. The result will follow."), pending=pending)
