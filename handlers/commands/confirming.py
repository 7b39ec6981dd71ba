"""Commands that the orchestrator suggested. None runs until a person confirms it, as their act."""

import json
import re
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace

from bot.errors import BadInput, LanddeskError
from bot.journal.database import Journal
from bot.wording import duration, listed
from handlers.cards.card import Card
from handlers.commands import registry
from handlers.commands.caller import Caller
from handlers.commands.declaration import Answer, Command, Param, Role, command
from handlers.commands.parsing import Arguments, split

GOOD_FOR_SECONDS = 30 * 60
EARLIER_STEP = re.compile(r"#(\d{1,9})")
"""In an effort's --after, it stands for a task that has no name yet."""

_ID = re.compile(r"S?(\d{1,15})[.!]?", re.IGNORECASE)


@dataclass(frozen=True)
class Suggestion:
    commands: Sequence[str]
    """One, or an effort's. What runs is parsed from the very text that was shown."""
    projects: Sequence[str]
    surface: str
    asker: str
    channel: str
    """Empty when only the asker was shown it."""
    confirmed_by: str = ""
    confirmation: str | None = None
    """The cause of the confirming act, which may come again after a crash."""

    @property
    def steps(self) -> list[tuple[Command, Arguments]]:
        return [registry.parse(split(text)) for text in self.commands]

    @property
    def role(self) -> Role:
        return max(Role.MEMBER, *(declared.role for declared, _ in self.steps))

    def was_shown_to(self, caller: Caller) -> bool:
        """So that a mistyped number cannot run something its author never read."""
        actor = caller.act.actor
        saw = actor.id == self.asker or bool(self.channel and self.channel == caller.channel)
        return caller.at_the_machine or (actor.surface == self.surface and saw)


def keep(journal: Journal, suggestion: Suggestion, cause: str) -> str:
    """Returns its id. The same cause keeps the first."""
    (row,) = journal.run(
        "INSERT INTO suggestions VALUES (NULL, ?, 'open', ?, ?)"
        " ON CONFLICT DO UPDATE SET cause = cause RETURNING id",
        *(time.time(), json.dumps(asdict(suggestion)), cause),
    )
    return f"S{row['id']}"


@command(
    "confirm",
    "Run what the orchestrator suggested",
    Param("id", "A suggestion, such as S7", "word", required=True),
    role=Role.MEMBER,
    records=True,
)
def confirm(caller: Caller, services: registry.Services, id: str) -> Answer:
    journal, number = services.tasks.journal, _number(id)
    suggestion, _ = _stored(journal, number)
    if not suggestion.was_shown_to(caller):
        raise _unknown(number)
    seats = tuple(seat for seat in caller.seats if seat.name in suggestion.projects)
    if not seats:
        projects = listed(suggestion.projects)
        raise BadInput(f"S{number} is about {projects}, which you cannot act on from here.")
    caller = replace(caller, seats=seats)
    caller.acting_as(suggestion.role)
    # An effort starts whole or not at all. Other commands write from threads of their own.
    with journal.transaction() if len(suggestion.commands) > 1 else nullcontext():
        _claim(journal, number, caller)
        try:
            return _run(suggestion, number, caller, services)
        except LanddeskError:
            _save(journal, number, "open", suggestion)
            raise


def takes_long(journal: Journal, arguments: Arguments) -> bool:
    """Whether this confirms something like judge, which must not hold up other commands."""
    try:
        suggestion, _ = _stored(journal, _number(str(arguments["id"])))
        return not all(declared.records for declared, _ in suggestion.steps)
    except BadInput:
        return False


def _claim(journal: Journal, number: int, caller: Caller) -> None:
    with journal.transaction():
        suggestion, made_at = _stored(journal, number)
        cause = caller.act.cause
        if cause and cause == suggestion.confirmation:
            return
        if suggestion.confirmed_by:
            raise BadInput(f"{suggestion.confirmed_by} has already confirmed S{number}.")
        if time.time() - made_at > GOOD_FOR_SECONDS:
            raise BadInput(
                f"S{number} was good for {duration(GOOD_FOR_SECONDS)}, and has lapsed."
                " Ask again, or type its command."
            )
        claimed = replace(suggestion, confirmed_by=caller.name or "Somebody", confirmation=cause)
        _save(journal, number, "confirmed", claimed)


def _run(
    suggestion: Suggestion, number: int, caller: Caller, services: registry.Services
) -> Answer:
    answers: list[Answer] = []
    for position, (declared, arguments) in enumerate(suggestion.steps, 1):
        if answers:
            arguments["after"] = EARLIER_STEP.sub(
                lambda step: str(answers[int(step[1]) - 1].data["task"]), str(arguments["after"])
            )
        act = replace(caller.act, cause=f"S{number}:{position}")
        answers.append(registry.run(declared, arguments, replace(caller, act=act), services))
    if len(answers) == 1:
        return answers[0]
    lines = tuple(line for answer in answers for line in answer.card.lines)
    card = Card(f"Effort {arguments['effort']}", lines)
    return Answer(card, {"tasks": [answer.data for answer in answers]})


def _number(typed: str) -> int:
    if not (found := _ID.fullmatch(typed)):
        raise BadInput(f"{typed} is not a suggestion's id. They look like S7.")
    return int(found[1])


def _stored(journal: Journal, number: int) -> tuple[Suggestion, float]:
    for row in journal.run("SELECT at, facts FROM suggestions WHERE id = ?", number):
        return Suggestion(**json.loads(row["facts"])), row["at"]
    raise _unknown(number)


def _save(journal: Journal, number: int, state: str, suggestion: Suggestion) -> None:
    facts = json.dumps(asdict(suggestion))
    journal.run("UPDATE suggestions SET state = ?, facts = ? WHERE id = ?", state, facts, number)


def _unknown(number: int) -> BadInput:
    return BadInput(f"There is no suggestion S{number} here. Confirm one where it was shown.")
