import sqlite3

import pytest

from handlers.delivery.surface import Refused
from handlers.delivery.troubles import Troubles


def test_a_cause_is_logged_once_however_many_things_it_stops(caplog):
    troubles = Troubles()
    for failure in ("Could not send", "Could not answer") * 3:
        troubles.note(failure, Refused("The token is revoked."))
    assert caplog.messages == ["Could not send: The token is revoked. Will keep trying."]
    troubles.clear("Could not answer")
    assert troubles.sentences() == ["Could not send: The token is revoked."]
    troubles.clear("Could not send")
    troubles.note("Could not send", Refused("The token is revoked."))
    assert len(caplog.messages) == 2


def test_a_full_database_is_named_and_a_bug_gets_its_traceback(caplog):
    database = sqlite3.connect(":memory:")
    database.execute("PRAGMA max_page_count = 1")
    for sql in ("CREATE TABLE notes (text)", "SELECT * FROM nowhere"):
        with pytest.raises(sqlite3.OperationalError) as raised:
            database.execute(sql)
        Troubles().note("Could not answer", raised.value)
    database.close()
    full, bug = caplog.records
    assert "Free some space" in full.message and not full.exc_info
    assert "Free some space" not in bug.message and bug.exc_info
