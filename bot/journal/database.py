"""One SQLite file, shared by the bot's threads and by any number of shells."""

import json
import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from bot.errors import LanddeskError
from bot.journal.migrations import MIGRATIONS

WAIT_SECONDS = 30


class _Opened:
    """Closes with its thread. A bare connection holds its files until a full collection."""

    def __init__(self, file: Path) -> None:
        self.connection = sqlite3.connect(
            file, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        self.connection.row_factory = sqlite3.Row
        # The last to close empties the write-ahead log. At exit, other threads may be mid-query.
        closer = weakref.finalize(self, self.connection.close)
        closer.atexit = threading.current_thread() is threading.main_thread()


class Journal:
    def __init__(self, folder: Path) -> None:
        self.file = folder / "journal.db"
        self._local = threading.local()
        self._writing = threading.RLock()
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.file.exists():
                self.file.touch(mode=0o600)
            if self._version() != len(MIGRATIONS):
                self._migrate()
        except (OSError, sqlite3.DatabaseError) as error:
            raise LanddeskError(f"Cannot open the journal {self.file}: {error}") from None

    def run(self, sql: str, *values: object) -> list[sqlite3.Row]:
        with nullcontext() if sql.lstrip().startswith("SELECT") else self._turn():
            return self._connection().execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Holds the write lock from the start, so what is read inside stays true."""
        connection = self._connection()
        if connection.in_transaction:
            yield
            return
        with self._turn():
            connection.execute("BEGIN IMMEDIATE")
            with connection:
                yield

    def mark(self, key: str, default: Any = None) -> Any:
        """A small value that is overwritten rather than appended to."""
        rows = self.run("SELECT value FROM marks WHERE key = ?", key)
        return json.loads(rows[0]["value"]) if rows else default

    def set_mark(self, key: str, value: object) -> None:
        self.run(
            "INSERT INTO marks VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2"
            " WHERE value != ?2",
            key,
            json.dumps(value),
        )

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Our own writers wait here, since SQLite waits by sleeping, up to 100 ms at a time."""
        if not self._writing.acquire(timeout=WAIT_SECONDS):
            raise sqlite3.OperationalError("database is locked")
        try:
            yield
        finally:
            self._writing.release()

    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "opened"):
            self._local.opened = _Opened(self.file)
        opened: _Opened = self._local.opened
        return opened.connection

    def _version(self) -> int:
        version: int = self.run("PRAGMA user_version")[0][0]
        if version > len(MIGRATIONS):
            raise LanddeskError(
                f"{self.file} was written by a newer Landdesk (format {version}; this one reads"
                f" up to {len(MIGRATIONS)}). Upgrade Landdesk."
            )
        return version

    def _migrate(self) -> None:
        from filelock import FileLock

        # Switching to WAL does not wait for other connections as a transaction does.
        with FileLock(self.file.with_name("migration.lock")):
            done = self._version()
            if 0 < done < len(MIGRATIONS):
                self._back_up(self.file.with_name(f"journal.format-{done}.db"))
            self.run("PRAGMA journal_mode = WAL")
            # One transaction, so that after a failure the older release still opens the journal.
            scripts = (*MIGRATIONS[done:], f"PRAGMA user_version = {len(MIGRATIONS)}")
            with self._connection() as connection:
                connection.executescript(f"BEGIN IMMEDIATE; {';'.join(scripts)}; COMMIT")

    def _back_up(self, copy: Path) -> None:
        draft = copy.with_suffix(".draft")
        draft.unlink(missing_ok=True)
        draft.touch(mode=0o600)
        try:
            with closing(sqlite3.connect(draft)) as target:
                self._connection().backup(target)
            draft.replace(copy)
        finally:
            draft.unlink(missing_ok=True)
