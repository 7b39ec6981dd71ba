"""What a channel is told by each pass, read from the outbox."""

import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from bot.config.settings import Notices, Person, Project
from bot.desk.lookout import Lookout
from bot.journal.cache import Cache
from bot.journal.database import Journal
from handlers.cards.card import Card
from handlers.notices.announcer import Announcer
from handlers.notices.digest import next_due
from tests.repos import DAY, INJECTION, SWALLOWED, numbered

PEOPLE = {"ben": Person(slack="UBEN", emails=("ben@example.com",))}


class Channel:
    def __init__(self, repo, state, **settings):
        self._journal = Journal(state)
        project = Project(str(repo.path), "shop", slack_channel="C1", **settings)
        lookout = Lookout(project, self._journal, Cache(state), False)
        self._announcer = Announcer(lookout, self._journal, PEOPLE, ["slack"])
        self.messages = []

    def news(self):
        """The messages that one more pass adds."""
        self._announcer.announce()
        known = len(self.messages)
        rows = self._journal.run("SELECT card FROM outbox ORDER BY id")
        self.messages = [Card.from_json(row["card"]).text for row in rows]
        return self.messages[known:]


@pytest.fixture
def channel(repo, tmp_path):
    def opened(**settings):
        opened = Channel(repo, tmp_path / "state", **{"digest": "off"} | settings)
        assert opened.news() == []
        return opened

    return opened


@pytest.fixture
def days_pass(monkeypatch):
    def advance(days):
        later = time.time() + days * DAY
        monkeypatch.setattr("time.time", lambda: later)

    return advance


def collide(repo, *files, sides="ab", **who):
    for file in files:
        for side in sides:
            repo.branch(f"{file}-{side}", {file: side + "\n"}, **who)


def test_a_pass_posts_three_warnings_and_a_summary(repo, channel):
    shop = channel()
    collide(repo, *"vwxyz")
    news = shop.news()
    assert len(news) == 4
    assert news[3].startswith("⇄ 2 more collisions")
    assert shop.news() == []
    collide(repo, "z", sides="c")
    assert "z-a, z-b and z-c collide in z" in shop.news()[0]


def test_a_group_is_one_warning_that_is_edited_and_does_not_flap(repo, channel):
    shop = channel()
    collide(repo, "x")
    assert len(shop.news()) == 1
    collide(repo, "x", sides="c")
    assert shop.news() == []
    assert "x-a, x-b and x-c collide" in shop.messages[0]
    repo.git("branch", "-D", "x-b", "x-c")
    assert shop.news() == []
    assert shop.messages[0].startswith("✓ Cleared")
    collide(repo, "x", sides="b")
    assert shop.news() == []
    assert shop.messages[0].startswith("⇄ x-a and x-b")


def test_a_reading_posts_its_five_worst_and_one_line(repo, channel):
    shop = channel()
    files = {f"a{number}.py": SWALLOWED for number in range(6)}
    repo.branch("sloppy", files | {"z.py": INJECTION})
    news = shop.news()
    assert len(news) == 6
    assert "SQL injection" in news[0]
    assert news[5].startswith("2 more findings in sloppy")
    repo.branch("sloppy", {"other": "1\n"})
    assert shop.news() == []


def test_the_first_look_at_a_busy_repository_is_one_summary(repo, tmp_path):
    collide(repo, *"xyz")
    repo.branch("search", {"db.py": INJECTION})
    shop = Channel(repo, tmp_path / "state", digest="off")
    (summary,) = shop.news()
    assert all(part in summary for part in ("First look", "F1", "3 collisions"))
    assert shop.news() == []
    repo.branch("save", {"save.py": SWALLOWED})
    assert shop.news()[0].startswith("F2 · swallowed error")


@pytest.mark.parametrize("muted", ["search", "db.py", "path *.py", "SQL injection"])
def test_a_mute_silences_notices_and_moves_no_row(repo, channel, landdesk, muted):
    shop = channel()
    repo.branch("search", {"db.py": INJECTION}, author="Ben")
    landdesk.text("mute", *muted.split())
    assert shop.news() == []
    assert landdesk.rows()["search"]["tier"] == "author"
    landdesk.text("unmute", *muted.split())
    assert len(shop.news()) == 1


def test_an_owner_is_mentioned_once_each_time_work_comes_back(repo, channel, landdesk):
    shop = channel()
    repo.branch("search", {"db.py": INJECTION}, author="Ben")
    assert "cc UBEN (search)" in shop.news()[0]
    repo.branch("search", {"save.py": SWALLOWED}, author="Ben")
    assert "UBEN" not in shop.news()[0]
    for command in ("mute", "unmute"):
        landdesk.text(command, "search")
        assert shop.news() == []
    for finding in ("F1", "F2"):
        landdesk.text("reply", finding, "on purpose")
    assert shop.news() == []
    landdesk.text("verdict", "F1", "real")
    assert shop.news()[0].startswith("UBEN, search in shop needs you: confirmed")
    assert shop.news() == []


@pytest.mark.parametrize(("mode", "listed"), [("digest", True), ("off", False)])
def test_a_kind_of_notice_can_wait_for_the_digest_or_be_off(repo, channel, days_pass, mode, listed):
    shop = channel(digest="0 9 * * *", notices=Notices(finding=mode, collision=mode))
    repo.branch("search", {"db.py": INJECTION}, author="Ben")
    collide(repo, "x")
    assert shop.news() == []
    days_pass(1)
    (digest,) = shop.news()
    assert ("Open findings" in digest) == listed


def test_the_digest_skips_an_empty_desk_and_keeps_old_findings(repo, channel, days_pass):
    shop = channel(digest="0 9 * * *")
    days_pass(1)
    assert shop.news() == []
    for number in range(7):
        repo.branch(f"tidy-{number}", {"tax.py": numbered(**{f"l{number * 4 + 1}": "x"})})
    repo.branch("search", {"db.py": INJECTION})
    shop.news()
    days_pass(3)
    (digest,) = shop.news()
    assert digest.count("+1 −1") == 5
    assert shop.news() == []
    days_pass(30)
    (digest,) = shop.news()
    assert "Gone quiet" in digest
    assert "F1  SQL injection" in digest


def test_the_default_digest_is_on_weekdays_at_nine_in_the_teams_zone():
    tokyo = ZoneInfo("Asia/Tokyo")
    friday_noon = datetime(2027, 1, 8, 12, tzinfo=tokyo).timestamp()
    due = next_due(Project("shop", timezone="Asia/Tokyo"), friday_noon)
    assert due == datetime(2027, 1, 11, 9, tzinfo=tokyo)
