"""What channels hear of an edit that comes and goes."""

import time

from bot.config.settings import Person
from bot.forecast.collisions import Collision, Forecast
from bot.live.steadying import FIRST_HOLD_SECONDS, Steadying
from tests import test_notices
from tests.repos import numbered
from tests.runner.needs import slow
from tests.test_notices import channel  # noqa: F401


@slow
def test_a_flapping_edit_has_one_message_and_one_mention(repo, tmp_path, channel, monkeypatch):  # noqa: F811
    monkeypatch.setitem(test_notices.PEOPLE, "cy", Person(slack="UCY", emails=("cy@example.com",)))
    repo.git("config", "user.email", "cy@example.com")
    repo.branch("done", {"cart.py": numbered(l3="a", l9="a")})
    repo.git("worktree", "add", "-q", "-b", "typing", tmp_path / "tree")
    shop, now = channel(), time.time()

    def save(after, **lines):
        monkeypatch.setattr("time.time", lambda: now + after)
        (tmp_path / "tree/cart.py").write_text(numbered(**lines))
        return shop.news()

    (first,) = save(0, l3="b")
    assert "line 3 in typing" in first
    assert "UCY" in first
    assert (save(1), save(2, l9="b"), save(3), shop.messages) == ([], [], [], [first])
    assert save(100) == []
    assert shop.messages[0].startswith("✓ Cleared")
    assert save(101, l9="b") == []
    assert "line 9 in typing" in shop.messages[0]


@slow
def test_edits_taken_to_another_branch_leave_no_warning_behind(repo, tmp_path, channel):  # noqa: F811
    repo.branch("done", {"cart.py": numbered(l3="a")})
    repo.git("worktree", "add", "-q", "-b", "typing", tmp_path / "tree")
    shop = channel()
    (tmp_path / "tree/cart.py").write_text(numbered(l3="b"))
    assert "typing" in shop.news()[0]
    repo.git("-C", tmp_path / "tree", "checkout", "-q", "-b", "renamed")
    shop.news()
    (standing,) = (text for text in shop.messages if not text.startswith("✓"))
    assert "renamed" in standing and "typing" not in standing


def test_each_return_doubles_the_hold_and_a_commit_ends_it():
    typed = Collision("a", "b", ("f",), "b", uncommitted=("b",))
    committed = Collision("a", "b", ("f",), "a")
    steadying, hold = Steadying(), FIRST_HOLD_SECONDS

    def shown(at, *found):
        return steadying.steadied(Forecast(found, ()), at, {}).collisions

    assert [shown(0, typed), shown(1), shown(1 + hold)] == [(typed,), (typed,), ()]
    assert [shown(99, typed), shown(100), shown(100 + hold)] == [(typed,)] * 3
    assert shown(100 + 2 * hold) == ()
    assert [shown(200, typed), shown(201, committed), shown(202)] == [(typed,), (committed,), ()]
