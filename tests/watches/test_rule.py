"""The watch rule, held against a watch whose looks the test dictates."""

import socket
import threading
from dataclasses import replace
from datetime import datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from bot import cron
from bot.watches import catalogue, network, watchman
from bot.watches.seen import PARTLY, Remedy, Seen, Sighting
from bot.watches.standing import Standings
from bot.web import WebError

HOUR = 3600


def sighting(key, thing=None):
    remedy = Remedy(name=f"mend {key}", request="Mend it.")
    return Sighting(key=key, thing=thing or key, title=f"{key} is wrong", remedy=remedy)


def found(*keys, thing=None, **more):
    return Seen(sightings=tuple(sighting(key, thing) for key in keys), **more)


@pytest.fixture
def next_look(monkeypatch):
    """Stands in for the hourly Sentry watch. What it holds is returned, raised or called."""
    script = SimpleNamespace(sees=Seen(), cursors=[])

    def look(view):
        script.cursors.append(view.standing.cursor)
        if isinstance(script.sees, Exception):
            raise script.sees
        return script.sees() if callable(script.sees) else script.sees

    watch = replace(catalogue.BUILT_IN["sentry"], look=look, lacks=lambda _: "")
    monkeypatch.setitem(catalogue.BUILT_IN, "sentry", watch)
    return script


def test_it_only_tells_until_a_person_or_an_admin_says_otherwise(bot, next_look, landdesk):
    running = bot()
    assert running.watchman.look_at_what_is_due() == 0
    assert "It only tells" in landdesk.text("watch", "on", "sentry")
    next_look.sees = found("a", "b")
    assert running.watchman.look_at_what_is_due() == 1
    assert [text.split("\n")[1] for text in running.news()] == ["a is wrong", "b is wrong"]
    assert not running.started
    assert landdesk.json("fix", "w1")["task"] == "mend"
    assert "mend was already started for W1" in landdesk("fix", "W1").err
    landdesk.text("watch", "on", "sentry", "--agents")
    running.watchman.look("sentry")
    assert [task.name for task in running.started] == ["mend", "mend-b"]
    assert not running.news()
    assert "It went to mend. ana started it." in running.messages[0]


def test_two_agents_start_at_a_look_and_the_rest_wait_through_a_restart(bot, next_look, landdesk):
    running = bot()
    landdesk.text("watch", "on", "sentry", "--agents")
    next_look.sees = found(*"bcdefgh")
    running.watchman.look("sentry")
    assert len(running.started) == 2
    assert "waits its turn" in running.messages[2]
    assert "2 more findings" in running.messages[5]
    next_look.sees = WebError("unreachable", "Down.")
    running.watchman.look("sentry")
    assert len(running.started) == 2
    next_look.sees = found("b", "c")
    for expected in (4, 6, 7, 7):
        running.restart()
        running.watchman.look("sentry")
        assert len(running.started) == expected


def test_past_two_attempts_it_says_what_is_wrong_until_the_thing_is_over(bot, next_look, landdesk):
    running = bot()
    landdesk.text("watch", "on", "sentry", "--agents")

    def see(key):
        next_look.sees = found(key, thing="main")
        running.watchman.look("sentry")
        return len(running.started)

    assert see("k1") == len(running.news()) == 1
    assert (see("k1"), see("k2")) == (1, 1)
    assert "waits for mend-k1" in running.messages[1]
    running.finish_tasks()
    assert see("k2") == 2
    running.news()
    assert see("k3") == 2
    running.news()
    running.finish_tasks()
    assert (see("k3"), see("k3")) == (2, 2)
    (told,) = running.news()
    assert "still wrong after two attempts" in told
    assert "mend-k1 (done), mend-k2 (done)" in told
    next_look.sees = Seen(over=("main",))
    running.watchman.look("sentry")
    assert (see("k1"), see("k4")) == (2, 3)


def test_a_start_that_failed_is_tried_again(bot, next_look, landdesk, office):
    running = bot()
    landdesk.text("watch", "on", "sentry", "--agents")
    broken = {"harness": "command", "command": []}
    office.configure(top={"agents": {"sh": broken}})
    running.restart()
    next_look.sees = found("b")
    running.watchman.look("sentry")
    assert "No agent could be started" in running.messages[0]
    office.configure()
    running.restart()
    next_look.sees = Seen()
    for state in ("queued", "queued", "failed"):
        running.watchman.look("sentry")
        assert [task.state for task in running.started] == [state]
        running.finish_tasks("failed")
    assert "would not start, so it needs a person" in running.messages[-1]


def test_no_agent_starts_beside_an_unlanded_fix_or_on_what_was_dismissed(
    bot, next_look, landdesk, repo
):
    running = bot()
    landdesk.text("watch", "on", "sentry", "--agents")
    for key in ("k1", "k2"):
        next_look.sees = found(key, thing="main")
        running.watchman.look("sentry")
        running.finish_tasks()
        repo.branch("landdesk/mend-k1", {key: "1"})
    assert "waits until mend-k1, which is finished, has landed" in running.messages[1]
    landdesk.text("dismiss", "W2", "a flake")
    landdesk.text("drop", "mend-k1")
    assert not running.watchman.look("sentry").found
    assert len(running.started) == 1
    assert "Dismissed by ana: a flake." in running.messages[1]


def test_a_failure_is_said_twice_and_moves_no_cursor(bot, next_look, landdesk, monkeypatch):
    running = bot()
    landdesk.text("watch", "on", "sentry")
    monkeypatch.setattr(watchman, "LOOK_SECONDS", 0.3)
    hung = threading.Event()
    for next_look.sees in (
        Seen(cursor=1),
        WebError("unreachable", "The host is down."),
        KeyError("a bug"),
        hung.wait,
        found("b", cause=PARTLY, reason="Only half.", cursor=2),
        Seen(cursor=3),
        Seen(),
    ):
        running.watchman.look("sentry")
    hung.set()
    assert next_look.cursors == [None, 1, 1, 1, 1, 1, 3]
    results = [row["result"] for row in running.journal.run("SELECT result FROM looks")]
    assert results[1:5] == [*["could not look"] * 3, "found something"]
    began, ended, whole = (text for text in running.messages if "b is wrong" not in text)
    assert "The host is down." in began
    assert ended.endswith("can look at shop again\nOnly half.")
    assert whole.endswith("can look at shop again")
    causes = "2 unreachable, 1 cannot tell, 1 partly unread"
    expected = f"7 looks · 4 could not look ({causes}) · 1 finding · 0 agents"
    assert expected in landdesk.text("watches", "sentry")


def test_a_lasting_gap_hides_no_outage_and_is_not_retried_early(bot, next_look, landdesk, clock):
    running = bot(timezone="UTC")
    landdesk.text("watch", "on", "sentry")
    clock.now += HOUR - clock.now % HOUR
    for cause, early in ((PARTLY, 0), ("unreachable", 1)):
        next_look.sees = Seen(cause=cause, reason="So.")
        running.watchman.look("sentry")
        assert len(running.news()) == 1
        clock.now += HOUR / 2 + 1
        assert running.watchman.look_at_what_is_due() == early
        clock.now += HOUR / 2


def test_missed_looks_run_once_and_none_while_offline(bot, next_look, landdesk, clock):
    running = bot()
    landdesk.text("watch", "on", "sentry")
    landdesk.text("watch", "on", "circles")
    assert running.watchman.look_at_what_is_due() == 2
    clock.now += 30 * HOUR
    running.offline = True
    assert running.watchman.look_at_what_is_due() == 1
    assert "held while this machine is offline" in landdesk.text("watches", "sentry")
    broken_probe = replace(running.watchman, is_offline=lambda: 1 / 0)
    assert broken_probe.look_at_what_is_due() == 1
    running.offline = False
    assert running.watchman.look_at_what_is_due() == 0
    clock.now -= 100 * HOUR
    assert running.watchman.look_at_what_is_due() == 2
    assert running.watchman.look_at_what_is_due() == 0


@pytest.mark.parametrize(
    ("links", "offline"),
    [
        ({"lo": "127.0.0.1", "docker0": "172.17.0.1", "wlan0": "fe80::1%wlan0"}, True),
        ({"lo": "127.0.0.1", "down0": "192.0.2.5"}, True),
        ({"lo": "127.0.0.1", "wlan0": "192.0.2.5"}, False),
    ],
)
def test_offline_means_no_link_with_an_address(links, offline, monkeypatch):
    up = {name: SimpleNamespace(isup=name != "down0") for name in links}
    addresses = {n: [SimpleNamespace(family=socket.AF_INET, address=a)] for n, a in links.items()}
    monkeypatch.setattr("psutil.net_if_stats", lambda: up)
    monkeypatch.setattr("psutil.net_if_addrs", lambda: addresses)
    assert network.is_offline() == offline


def test_a_scheduled_request_starts_once_each_time(bot, landdesk, clock):
    running = bot(timezone="UTC")
    clock.now = datetime.fromisoformat("2027-01-04T08:00Z").timestamp()
    assert "next Mon 4 Jan 09:00" in landdesk.text("schedule", "0 9 * * 1-5", "tidy the docs")
    assert running.watchman.look_at_what_is_due() == 0
    for hours, expected in ((1, 1), (1, 1), (72, 2)):
        clock.now += hours * HOUR
        running.watchman.look_at_what_is_due()
        running.finish_tasks()
        assert len(running.started) == expected
    assert {(task.request, task.watch) for task in running.started} == {
        ("tidy the docs", "tidy-docs")
    }
    assert not running.messages
    landdesk.text("watch", "off", "tidy-docs")
    clock.now += 72 * HOUR
    assert running.watchman.look_at_what_is_due() == 0
    assert "starts agents" in landdesk.text("watch", "on", "tidy-docs")
    assert "Every minute" in landdesk.text("schedule", "“* 9 * * 1–5”,", "tidy the docs")
    landdesk.text("watch", "remove", "tidy-docs")
    assert "tidy" not in landdesk.text("watches")
    assert "five fields" in landdesk("schedule", "0 0 9 * * 1", "never").err
    assert "Bad hour" in landdesk("schedule", "0 25 * * *", "never").err
    assert "already a watch called ci" in landdesk("schedule", "@daily", "x", "--name", "ci").err


@pytest.mark.parametrize(
    ("line", "after", "expected"),
    [
        ("30 2 * * *", "2027-03-27T12:00+01:00", ["03-28 03:00+0200", "03-29 02:30+0200"]),
        ("30 2 * * *", "2027-10-30T12:00+02:00", ["10-31 02:30+0200", "11-01 02:30+0100"]),
        ("30 2 * * *", "2027-10-31T02:10+01:00", ["11-01 02:30+0100"]),
        ("0 * * * *", "2027-10-31T01:30+02:00", ["10-31 02:00+0200", "10-31 02:00+0100"]),
        ("0 0 13 * 5", "2027-01-04T00:00+01:00", ["01-08 00:00+0100", "01-13 00:00+0100"]),
        ("0 0 * * 7", "2027-01-04T00:00+01:00", ["01-10 00:00+0100"]),
        ("@weekly", "2027-01-04T00:00+01:00", ["01-10 00:00+0100"]),
    ],
)
def test_a_cron_line_means_what_cron_means(line, after, expected):
    moment = datetime.fromisoformat(after)
    for spelt in expected:
        moment = cron.next_after(line, ZoneInfo("Europe/Berlin"), moment.timestamp())
        assert f"{moment:%m-%d %H:%M%z}" == spelt


def test_a_watch_that_cannot_work_or_act_is_refused(bot, landdesk):
    running = bot(workspace="checkout")
    for words, why in (
        ("on ci", "no remote"),
        ("on sentry", "Set organization and project"),
        ("on dependencies", "shared checkout"),
        ("on circles --agents", "only ever tells"),
        ("on dependecies", "Did you mean dependencies?"),
    ):
        refused = landdesk("watch", *words.split())
        assert (refused.status, why in refused.err) == (2, True), refused.err
    assert not Standings(running.journal, running.lookout.id).all()
