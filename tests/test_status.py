from bot import process
from bot.config.settings import Config, Project
from bot.desk.lookout import Lookout
from bot.journal import lock
from bot.journal.cache import Cache
from bot.journal.database import Journal
from handlers.cli.setup import Setup
from handlers.cli.vitals import Vitals


class Link:
    state = "connected"

    class surface:
        name = "terminal"


def test_newer_code_is_told_of_once_and_shown_in_status(repo, landdesk, tmp_path, monkeypatch):
    state, source = tmp_path / "state", tmp_path / "installed/bot/a.py"
    source.parent.mkdir(parents=True)
    monkeypatch.setattr(process, "_ROOT", tmp_path / "installed")
    journal, cache = Journal(state), Cache(state)
    lookout = Lookout(Project(str(repo.path), "shop"), journal, cache, False)
    vitals = Vitals(Setup(state, Config(), journal, cache, [lookout]), [Link])
    held = lock.hold(state)
    for code, notices in ((None, 0), ("2", 1), ("3", 1)):
        if code:
            source.write_text(code)
        vitals.report()
        assert len(journal.run("SELECT * FROM outbox")) == notices
        assert landdesk.json("status")["needs_restart"] == bool(notices)
    assert landdesk.json("status")["connections"] == {"terminal": "connected"}
    held.release()
    assert "No bot is running" in landdesk.text("status")
