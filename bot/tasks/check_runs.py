"""Requests to run the checks on a commit, and how each came out."""

import json
import sqlite3
import time
from dataclasses import asdict, dataclass

from bot.checks.standing import Outcome, Standing
from bot.journal import events
from bot.journal.database import Journal
from bot.tasks.task import Asker
from bot.work.piece import Work


@dataclass(frozen=True)
class Wanted:
    head: str
    work: str
    base: str
    paths: list[str]
    again: bool
    asker: Asker | None
    """None when a task's own loop asked."""


@dataclass(frozen=True)
class CheckRun(Wanted):
    id: int
    project: int
    outcome: Standing | None
    """Also holds the unknowns, which are not kept by tree."""


def wanted_for(work: Work, again: bool = False, asker: Asker | None = None) -> Wanted:
    paths = [file.path for file in work.files]
    return Wanted(work.head, work.name, work.target.head, paths, again, asker)


def wanted_from(
    head: str, work: str, base: str, paths: list[str], again: bool, asker: dict[str, str] | None
) -> Wanted:
    return Wanted(head, work, base, paths, again, Asker(**asker) if asker else None)


class CheckRuns:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def add(self, project: int, wanted: Wanted, cause: str | None = None) -> int:
        head, *facts = asdict(wanted).values()
        number: int = self._journal.run(
            "INSERT INTO check_runs VALUES (NULL, ?, ?, ?, ?, NULL, ?)"
            " ON CONFLICT DO UPDATE SET cause = cause RETURNING id",
            *(time.time(), project, head, json.dumps(facts), cause),
        )[0]["id"]
        return number

    def get(self, id: int) -> CheckRun:
        return self._where("id = ?", id)[0]

    def waiting(self) -> list[CheckRun]:
        return self._where("outcome IS NULL")

    def is_waiting(self, id: int) -> bool:
        return bool(self._where("id = ? AND outcome IS NULL", id))

    def latest(self, project: int, heads: list[str]) -> dict[str, CheckRun]:
        found = self._where(
            "project = ? AND head IN (SELECT value FROM json_each(?))", project, json.dumps(heads)
        )
        return {run.head: run for run in found}

    def withdraw(self, run: CheckRun) -> None:
        self._journal.run("DELETE FROM check_runs WHERE id = ? AND outcome IS NULL", run.id)

    def finish(self, run: CheckRun, outcome: Standing) -> None:
        with self._journal.transaction():
            if self._journal.run(
                "UPDATE check_runs SET outcome = ? WHERE id = ? AND outcome IS NULL RETURNING id",
                *(json.dumps(asdict(outcome)), run.id),
            ):
                subject = f"C{run.id}"
                events.record(self._journal, run.project, subject, outcome.result, text=run.work)

    def forget_outputs(self, before: float, note: str) -> None:
        each = "FROM json_each(outcome, '$.outcomes')"
        self._journal.run(
            "UPDATE check_runs SET outcome = json_set(outcome, '$.outcomes',"
            f" (SELECT json_group_array(json_set(value, '$.output', ?1)) {each})) WHERE at < ?"
            f" AND EXISTS (SELECT 1 {each} WHERE json_extract(value, '$.output') NOT IN ('', ?1))",
            *(note, before),
        )

    def _where(self, condition: str, *values: object) -> list[CheckRun]:
        rows = self._journal.run(f"SELECT * FROM check_runs WHERE {condition} ORDER BY id", *values)
        return list(map(_run, rows))


def _run(row: sqlite3.Row) -> CheckRun:
    wanted = wanted_from(row["head"], *json.loads(row["facts"]))
    outcome = None
    if stored := row["outcome"] and json.loads(row["outcome"]):
        outcome = Standing(**stored | {"outcomes": tuple(Outcome(**o) for o in stored["outcomes"])})
    return CheckRun(**vars(wanted), id=row["id"], project=row["project"], outcome=outcome)
