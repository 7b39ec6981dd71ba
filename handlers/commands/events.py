"""The journal's events, as JSON Lines."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache

from bot.config.settings import Config
from bot.errors import LanddeskError
from bot.evals.periods import start_of
from bot.evals.recording import bring_up_to_date
from bot.journal import events
from bot.journal.database import Journal
from bot.tasks.store import Tasks
from bot.wording import counted
from handlers.cards.card import Attachment, Card, line, sentence
from handlers.commands.caller import Caller
from handlers.commands.declaration import PROJECT, Answer, Param, Role, command

MOST_IN_CHAT = 2000


@command(
    "events",
    "The journal's events, as JSON Lines",
    Param("since", "Such as 12h, 30d or 2026-01-31. Default: all", "option"),
    PROJECT,
    role=Role.ADMIN,
)
def export_events(caller: Caller, config: Config, tasks: Tasks, since: str) -> Answer:
    start = start_of(since or "all", time.time(), config.zone)
    names: dict[int, str | None] = {id: project.name for id, project in caller.projects.items()}
    for seat in caller.seats:
        with suppress(LanddeskError):  # The journal is worth exporting even so.
            bring_up_to_date(tasks.journal, seat.lookout)
    if caller.at_the_machine:
        names[0] = None  # What belongs to no project, such as a raised daily limit.
    if caller.in_shell:
        return Answer(Card(), {"stream": _lines(tasks.journal, names, start, 0)})
    after = events.before_last(tasks.journal, names, start, MOST_IN_CHAT)
    if not (listed := list(_lines(tasks.journal, names, start, after))):
        return Answer(sentence("No event was recorded in this time."))
    cut = f"Chat takes the latest {MOST_IN_CHAT:,}. In a shell, landdesk events prints them all."
    title, file = counted(len(listed), "event"), Attachment("events.jsonl", "".join(listed))
    return Answer(Card(title, (line(cut),) * bool(after), attachment=file))


def _lines(
    journal: Journal, names: Mapping[int, str | None], since: float, after: int
) -> Iterator[str]:
    @cache
    def task(subject: str) -> str | None:
        if not (subject[0] == "T" and subject[1:].isdigit()):
            return None
        rows = journal.run("SELECT name FROM tasks WHERE id = ?", subject[1:])
        return rows[0]["name"] if rows else None

    for event in events.stream(journal, names, since, after):
        at = datetime.fromtimestamp(event.at, UTC).isoformat(timespec="milliseconds")
        named = {"at": at, "project": names[event.project], "actor": vars(event.actor)}
        yield json.dumps(vars(event) | named | {"task": task(event.subject)}) + "\n"
