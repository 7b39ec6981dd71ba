"""Answers that follow from commit ids alone. The file may be deleted at any time."""

import json
import sqlite3
import time
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

Key = TypeVar("Key", bound=tuple[str, ...])
Held = TypeVar("Held", bound=Hashable)
Value = TypeVar("Value")

KEPT_SECONDS = 7 * 86400
MOST_SPARE = 3_000
"""The weight of one kind's new answers after which only those last asked for stay in memory."""

_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, value TEXT, at REAL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS slots (key TEXT PRIMARY KEY, value TEXT, at REAL);
"""


class Cache:
    def __init__(self, folder: Path) -> None:
        self._file = folder / "cache.db"
        self._held: dict[str, dict[Any, Any]] = {}
        self._grown: dict[str, float] = {}

    def held(
        self,
        kind: str,
        keys: Iterable[Held],
        compute: Callable[[list[Held]], Mapping[Held, Value]],
        weigh: Callable[[Value], float] = lambda _: 1,
    ) -> dict[Held, Value]:
        """Like `through`, but in memory and for any value. Callers share the values."""
        known = self._held.setdefault(kind, {})
        wanted = list(keys)
        if missing := [key for key in wanted if key not in known]:
            known.update(fresh := compute(missing))
            self._grown[kind] = self._grown.get(kind, 0) + sum(map(weigh, fresh.values()))
        answers = {key: known[key] for key in wanted if key in known}
        if self._grown.get(kind, 0) > MOST_SPARE:
            self._held[kind], self._grown[kind] = dict(answers), 0
        return answers

    def through(
        self, kind: str, keys: Iterable[Key], compute: Callable[[list[Key]], Mapping[Key, Any]]
    ) -> dict[Key, Any]:
        """Values are JSON. What `compute` leaves out is absent, and is asked for again."""
        named = {" ".join((kind, *key)): key for key in keys}
        if not named:
            return {}
        stored = self._run(
            "SELECT key, value FROM answers WHERE key IN (SELECT value FROM json_each(?))",
            json.dumps(list(named)),
        )
        answers = {named[name]: json.loads(value) for name, value in stored}
        if missing := [key for key in named.values() if key not in answers]:
            fresh = compute(missing)
            answers.update(fresh)
            self._run(
                "REPLACE INTO answers SELECT key, value, ? FROM json_each(?)",
                time.time(),
                json.dumps({" ".join((kind, *key)): json.dumps(fresh[key]) for key in fresh}),
            )
        return answers

    def get(self, slot: str) -> Any:
        """What was last put there, or None. The value itself must say what it holds for."""
        rows = self._run("SELECT value FROM slots WHERE key = ?", slot)
        return json.loads(rows[0][0]) if rows else None

    def put(self, slot: str, value: object) -> None:
        self._run("REPLACE INTO slots VALUES (?, ?, ?)", slot, json.dumps(value), time.time())

    def forget_old(self) -> None:
        self._held.clear()
        for table in ("answers", "slots"):
            self._run(f"DELETE FROM {table} WHERE at < ?", time.time() - KEPT_SECONDS)

    def _run(self, sql: str, *values: object) -> list[Any]:
        try:
            with closing(sqlite3.connect(self._file, isolation_level=None)) as connection:
                connection.executescript(_SCHEMA)
                return connection.execute(sql, values).fetchall()
        except sqlite3.DatabaseError:
            self._file.unlink(missing_ok=True)
            return []
