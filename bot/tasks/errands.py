"""Short jobs that need the worker's credentials or network, and how each came out."""

import json
import sqlite3
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

from bot.journal import events
from bot.journal.database import Journal
from bot.secrets import mask, masked_values
from bot.tasks.task import Asker, Task

Kind = Literal["publish", "look", "refresh", "judge", "judge replay", "replay", "together"]


@dataclass(frozen=True, kw_only=True)
class Errand:
    id: int = 0
    project: int
    kind: Kind
    subject: str = ""
    """The name of a task, a watch, a piece of work, a model or a replay."""
    words: str = ""
    asker: Asker | None = None
    """None when the project's settings asked."""
    outcome: Mapping[str, Any] | None = None
    """It holds only `error` when the errand could not be run."""


def automatic_cause(task: Task) -> str:
    """A project that publishes by itself does so once for each commit."""
    return f"{task.subject} publish {task.head}"


class Errands:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def request(self, errand: Errand, cause: str | None) -> int:
        facts = [errand.subject, mask(errand.words), errand.asker and asdict(errand.asker)]
        with self._journal.transaction():
            number: int = self._journal.run(
                "INSERT INTO errands VALUES (NULL, ?, ?, ?, NULL, ?)"
                " ON CONFLICT DO UPDATE SET cause = cause RETURNING id",
                *(errand.project, errand.kind, json.dumps(facts)),
                cause and f"{cause}:{errand.project}",
            )[0]["id"]
            who = errand.asker
            act = events.Act(events.Actor(who.id, who.name, who.surface)) if who else None
            text = f"{errand.subject} {errand.words}".strip()
            events.record(self._journal, errand.project, f"E{number}", errand.kind, act, text)
        return number

    def get(self, id: int) -> Errand:
        return self._where("id = ?", id)[0]

    def caused_by(self, cause: str, project: int) -> Errand | None:
        return next(iter(self._where("cause = ?", f"{cause}:{project}")), None)

    def waiting(self) -> list[Errand]:
        return self._where("outcome IS NULL")

    def finish(self, errand: Errand, outcome: Mapping[str, Any]) -> None:
        with self._journal.transaction():
            self._journal.run(
                "UPDATE errands SET outcome = ? WHERE id = ?",
                json.dumps(masked_values(outcome)),
                errand.id,
            )
            events.record(self._journal, errand.project, f"E{errand.id}", "finished")

    def _where(self, condition: str, *values: object) -> list[Errand]:
        rows = self._journal.run(f"SELECT * FROM errands WHERE {condition} ORDER BY id", *values)
        return list(map(_errand, rows))


def _errand(row: sqlite3.Row) -> Errand:
    subject, words, asker = json.loads(row["facts"])
    return Errand(
        id=row["id"],
        project=row["project"],
        kind=row["kind"],
        subject=subject,
        words=words,
        asker=asker and Asker(**asker),
        outcome=row["outcome"] and json.loads(row["outcome"]),
    )
