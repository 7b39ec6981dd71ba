"""Tasks in the journal. Commands and the worker both change them, each in one transaction."""

import json
import re
import sqlite3
import time
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import Any

from bot.journal import events
from bot.journal.database import Journal
from bot.journal.events import LANDDESK, Act
from bot.secrets import mask
from bot.tasks.task import BRANCH_PREFIX, Asker, State, Task, Trial

NOTICE, CALL = "notice", "call"
"""Kinds of event that go to a task's thread. A call also mentions whoever asked."""
STUMBLED = "call failed"
"""A kind of entry in a task's log."""

_COLUMNS = ("id", "name", "project", "state", "effort", "changed_at")
_FILLER = frozenset(("a", "an", "the", "in", "on", "of", "to", "for", "and", "please"))
_DANGLING = re.compile(r"(-(as|at|by|from|into|is|or|so|that|when|with))+$")
_KEYWORDS = frozenset(("none", "today"))


def slug(words: str) -> str:
    plain = (
        unicodedata.normalize("NFKD", mask(words)[:200].casefold())
        .encode("ascii", "ignore")
        .decode()
    )
    plain = plain.replace("'s", "").replace("'", "")
    kept = [word for word in re.findall(r"[a-z0-9]+", plain) if word not in _FILLER]
    name = _DANGLING.sub("", "-".join(kept[:4])[:32].strip("-"))
    return name if name and name not in _KEYWORDS else "task"


class Tasks:
    def __init__(self, journal: Journal) -> None:
        self.journal = journal

    def add(self, task: Task, wanted: str, branches: Collection[str], act: Act) -> Task:
        """`branches` are in use, perhaps by another installation's tasks."""
        with self.journal.transaction():
            cause = act.cause and f"{act.cause}:{task.project}"
            if repeat := self._where("cause = ?", cause):
                return repeat[0]
            for name in _variants(wanted):
                task = replace(task, name=name)
                if task.branch not in branches and not self.named(task.name):
                    break
            task = replace(task, request=mask(task.request), changed_at=task.asked_at)
            (row,) = self.journal.run(
                "INSERT INTO tasks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                *(*(getattr(task, column) for column in _COLUMNS[1:]), _facts(task), cause),
            )
            task = replace(task, id=row["id"])
            events.record(self.journal, task.project, task.subject, "asked", Act(act.actor))
        return task

    def get(self, id: int) -> Task:
        return self._where("id = ?", id)[0]

    def numbered(self, ids: Iterable[int]) -> list[Task]:
        return self._where("id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))

    def named(self, name: str) -> Task | None:
        return next(iter(self._where("name = ?", name)), None)

    def in_states(self, *states: State) -> list[Task]:
        return self._where("state IN (SELECT value FROM json_each(?))", json.dumps(states))

    def of_project(self, project: int, since: float = 0) -> list[Task]:
        return self._where("project = ? AND changed_at >= ?", project, since)

    def on_branches(self, project: int, branches: Collection[str]) -> list[Task]:
        names = json.dumps([branch.removeprefix(BRANCH_PREFIX) for branch in branches])
        found = self._where("name IN (SELECT value FROM json_each(?))", names)
        return [task for task in found if task.project == project and task.branch in branches]

    def in_effort(self, effort: str) -> list[Task]:
        return self._where("effort = ?", effort)

    def in_contest(self, contest: int) -> list[Task]:
        return self._where("json_extract(facts, '$.contest') = ?", contest)

    def unused_effort(self, wanted: str) -> str:
        return next(name for name in _variants(wanted) if not self.in_effort(name))

    def with_dependencies(self, tasks: Collection[Task]) -> frozenset[int]:
        ids: set[int] = set()
        while tasks:
            ids.update(task.id for task in tasks)
            tasks = self.numbered({id for task in tasks for id in task.after} - ids)
        return frozenset(ids)

    def uncleaned(self, project: int) -> list[Task]:
        return self._where("project = ? AND NOT json_extract(facts, '$.cleaned')", project)

    def update(self, id: int, change: Callable[[Task], Task]) -> Task:
        with self.journal.transaction():
            old = self.get(id)
            new = change(old)
            if new.state != old.state:
                new = replace(new, changed_at=time.time())
                events.record(self.journal, new.project, new.subject, new.state, text=new.note)
            if new != old:
                self.journal.run(
                    "UPDATE tasks SET state = ?, changed_at = ?, facts = ? WHERE id = ?",
                    *(new.state, new.changed_at, _facts(new), id),
                )
        return new

    def set(self, id: int, **changes: Any) -> Task:
        return self.update(id, lambda task: replace(task, **changes))

    def obey(
        self, id: int, order: str, text: str, act: Act, change: Callable[[Task], Task]
    ) -> Task:
        """Records who gave an order and carries it out, once however often it is delivered."""
        with self.journal.transaction():
            task = self.get(id)
            is_new = events.record(self.journal, task.project, task.subject, order, act, text)
            return self.update(id, change) if is_new else task

    def announce(
        self, task: Task, text: str, kind: str = NOTICE, once: str = "", by_any_task: bool = False
    ) -> None:
        """With `once`, nothing is said under that key a second time."""
        act = Act(LANDDESK, (once if by_any_task else f"{task.subject} {once}") if once else None)
        events.record(self.journal, task.project, task.subject, kind, act, text)

    def log(self, id: int, kind: str, text: str) -> None:
        self.journal.run(
            "INSERT INTO task_log VALUES (NULL, ?, ?, ?, ?)", id, time.time(), kind, mask(text)
        )

    def logged(self, id: int, most: int) -> list[tuple[float, str, str]]:
        """The latest entries, oldest first."""
        rows = self.journal.run(
            "SELECT at, kind, text FROM task_log WHERE task = ? ORDER BY id DESC LIMIT ?", id, most
        )
        return [(row["at"], row["kind"], row["text"]) for row in reversed(rows)]

    def forget_logs(self, before: float, note: str) -> None:
        """Of tasks whose workspace is gone. One at a time, so that no write waits long."""
        old = self.journal.run(
            "SELECT id FROM tasks WHERE changed_at < ?1 AND json_extract(facts, '$.cleaned') AND"
            " EXISTS (SELECT 1 FROM task_log WHERE task = tasks.id AND at < ?1 AND kind != 'note')",
            before,
        )
        for (id,) in old:
            with self.journal.transaction():
                self.journal.run("DELETE FROM task_log WHERE task = ? AND at < ?", id, before)
                self.log(id, "note", note)

    def _where(self, condition: str, *values: object) -> list[Task]:
        rows = self.journal.run(f"SELECT * FROM tasks WHERE {condition} ORDER BY id", *values)
        return list(map(_task, rows))


def _variants(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}-{number}" for number in count(2))


def _facts(task: Task) -> str:
    facts = {key: value for key, value in vars(task).items() if key not in _COLUMNS}
    return json.dumps(facts, default=vars)


def task_from(stored: Mapping[str, Any]) -> Task:
    facts = frozen(stored)
    facts["asker"] = Asker(**stored["asker"])
    facts["trial"] = stored.get("trial") and Trial(*stored["trial"])
    return Task(**facts)


def frozen(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Gives back the tuples that JSON turned into lists."""

    def restored(value: Any) -> Any:
        return tuple(map(restored, value)) if isinstance(value, list) else value

    return {k: restored(value) if isinstance(value, list) else value for k, value in stored.items()}


def _task(row: sqlite3.Row) -> Task:
    return task_from(json.loads(row["facts"]) | {column: row[column] for column in _COLUMNS})
