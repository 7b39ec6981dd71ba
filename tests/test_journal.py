import sqlite3

from bot.journal import events
from bot.journal.database import Journal
from bot.journal.migrations import MIGRATIONS
from handlers.delivery.outbox import Outbox

CARD = '{"title": "F1", "lines": [], "buttons": [], "attachment": null, "invites_verdict": true}'


def test_the_first_format_opens_whole(tmp_path):
    old = sqlite3.connect(tmp_path / "journal.db", isolation_level=None)
    old.executescript(f"{MIGRATIONS[0]}; PRAGMA user_version = 1")
    old.execute(
        "INSERT INTO events VALUES (1, 5, 1, 'F1', 'real', 'why', 'U', 'Ana', '', '', NULL)"
    )
    old.execute(
        "INSERT INTO outbox VALUES (1, 'k', 'slack', 'C', ?, 0, 1, ?, NULL, '9', 'sent', NULL)",
        ('{"surface": "slack", "channel": "C"}', CARD),
    )
    old.close()
    journal = Journal(tmp_path)
    assert journal.run("PRAGMA user_version")[0][0] == len(MIGRATIONS)
    assert [(e.kind, e.actor.name) for e in events.about(journal, ["F1"])] == [("real", "Ana")]
    assert Outbox(journal).subject_of("slack", "C", "9").card.title == "F1"
