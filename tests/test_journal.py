import gc
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import psutil
import pytest

from bot.errors import LanddeskError
from bot.journal import events
from bot.journal.cache import MOST_SPARE, Cache
from bot.journal.database import Journal
from bot.journal.migrations import MIGRATIONS
from handlers.delivery.outbox import Outbox
from tests.conformance.team import ROOT

CARD = '{"title": "F1", "lines": [], "buttons": [], "attachment": null, "invites_verdict": true}'


def dump(file):
    with closing(sqlite3.connect(file)) as journal:
        return journal.execute("PRAGMA user_version").fetchone(), list(journal.iterdump())


def first_format(folder):
    """Left open, so that its rows are still in the write-ahead log, as after a crash."""
    old = sqlite3.connect(folder / "journal.db", isolation_level=None)
    old.executescript(f"PRAGMA journal_mode = WAL; {MIGRATIONS[0]}; PRAGMA user_version = 1")
    old.execute(
        "INSERT INTO events VALUES (1, 5, 1, 'F1', 'real', 'why', 'U', 'Ana', '', '', NULL)"
    )
    old.execute(
        "INSERT INTO outbox VALUES (1, 'k', 'slack', 'C', ?, 0, 1, ?, NULL, '9', 'sent', NULL)",
        ('{"surface": "slack", "channel": "C"}', CARD),
    )
    return closing(old)


def test_the_first_format_opens_whole(tmp_path):
    first_format(tmp_path).thing.close()
    journal = Journal(tmp_path)
    assert journal.run("PRAGMA user_version")[0][0] == len(MIGRATIONS)
    assert [(e.kind, e.actor.name) for e in events.about(journal, ["F1"])] == [("real", "Ana")]
    assert Outbox(journal).subject_of("slack", "C", "9").card.title == "F1"


def test_a_private_copy_is_made_before_a_migration_and_only_then(tmp_path):
    with first_format(tmp_path):
        before = dump(tmp_path / "journal.db")
        Journal(tmp_path)
    Journal(tmp_path)
    (copy,) = tmp_path.glob("journal.format-*")
    assert (copy.name, copy.stat().st_mode & 0o077) == ("journal.format-1.db", 0)
    assert dump(copy) == before
    Journal(tmp_path / "new")
    assert not list(tmp_path.glob("new/journal.format-*"))


def test_a_migration_that_fails_changes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("bot.journal.database.MIGRATIONS", (*MIGRATIONS, "DROP TABLE absent"))
    with first_format(tmp_path):
        before = dump(tmp_path / "journal.db")
        with pytest.raises(LanddeskError, match="no such table: absent"):
            Journal(tmp_path)
        assert dump(tmp_path / "journal.db") == before


def test_a_newer_journal_is_refused_untouched(landdesk, tmp_path):
    file = tmp_path / "state/journal.db"
    file.parent.mkdir()
    with closing(sqlite3.connect(file)) as newer:
        newer.executescript(f"CREATE TABLE later (x); PRAGMA user_version = {len(MIGRATIONS) + 1}")
    before = file.read_bytes(), file.stat().st_mtime_ns
    for command in ("desk", "run"):
        result = landdesk(command)
        assert (result.status, "written by a newer Landdesk" in result.err) == (1, True)
    assert (file.read_bytes(), file.stat().st_mtime_ns) == before
    assert list(file.parent.iterdir()) == [file]


def test_a_thread_that_ends_leaves_no_file_open(tmp_path):
    journal = Journal(tmp_path)
    gc.disable()
    try:
        for _ in range(20):
            thread = threading.Thread(target=journal.mark, args=["key"])
            thread.start()
            thread.join()
        held = [file for file in psutil.Process().open_files() if str(tmp_path) in file.path]
    finally:
        gc.enable()
    assert len(held) < 10


def test_a_command_that_has_ended_leaves_everything_in_the_one_file(repo, tmp_path):
    """People back up journal.db alone."""
    command = "import sys; from handlers.cli.main import main; sys.exit(main())"
    arguments = "mute", "path", "docs/*", "--repo", repo.path
    subprocess.run([sys.executable, "-c", command, *arguments], cwd=ROOT, check=True)
    assert [file.name for file in tmp_path.glob("state/journal.db*")] == ["journal.db"]


def test_heavy_answers_are_not_hoarded(tmp_path):
    cache, computed = Cache(tmp_path), []

    def ask(key, weight):
        cache.held("kind", [key], lambda new: computed.extend(new) or {key: weight}, float)

    for key, weight in (("a", 1), ("b", 1), ("a", 1), ("heavy", MOST_SPARE), ("a", 1)):
        ask(key, weight)
    assert computed == ["a", "b", "heavy", "a"]
