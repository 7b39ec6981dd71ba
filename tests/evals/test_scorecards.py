import csv
import io
import json

import pytest
import time_machine

from bot.config.settings import Config
from bot.forges.forge import Ci, Job
from bot.journal import events
from bot.journal.events import Act, Actor
from bot.judge.findings import Findings
from bot.judge.identity import Place
from handlers.commands import events as events_command
from handlers.commands import registry
from handlers.commands.caller import Caller, NotAllowed, Seat
from handlers.commands.declaration import Role
from handlers.commands.parsing import split
from handlers.delivery.outbox import Outbox
from handlers.notices import weekly
from tests.evals.conftest import NOW, Books
from tests.repos import DAY, HOUR


def in_chat(books, typed, role=Role.ADMIN):
    caller = Caller(Act(Actor("U1", "Ana", "slack")), (Seat(books.lookout, role),))
    services = registry.Services(Config(), None, None, books.tasks)
    return registry.run(*registry.parse(split(typed)), caller, services).card


def a_busy_day(books):
    """Codex has seven tasks, all asked for ten hours ago."""

    def task(name, states, **facts):
        return books.task(name, {name: name}, states, **facts)

    green, red = {"first_checks": "green"}, {"first_checks": "red"}
    asks = [("working", 10), ("asking", 9), ("working", 7), ("done", 6)]
    retold = [("done", 8), ("working", 7), ("done", 4)]
    task("a", [("done", 9)], dollars={"billed": 1}, first_published="a", **green)
    task("b", asks, dollars={"billed": 3}, first_published="b", contest=1, part="winner", **red)
    task("c", retold, dollars={"plan": 10, "billed": 0.5}, first_published="c", **green)
    task("d", [("done", 7)], dollars={"billed": 50}, unpriced=True, first_checks="unknown")
    task("e", [("failed", 9)], dollars={"billed": 1.5, "plan": 4})
    task("f", [("done", 5)], dollars={"billed": 100}, **green)
    task("g", [("working", 2)], dollars={"billed": 200})
    task("h", [("stopped", 6)], harness="acp", dollars={"plan": 7}, contest=1, part="loser")
    task("i", [("dropped", 6)], harness="acp")
    books.task("replay", dollars={"billed": 999}, part="replay", contest=2)
    books.task("stuck", states=[("asking", 24 * 40)], asked=24 * 41, dollars={"billed": 9})
    merge = books.merge("a", 8)
    for name, ago in (("b", 4), ("c", 2), ("d", 1)):
        books.merge(name, ago)
    books.repo.git("revert", "-m1", "--no-edit", merge)
    books.repo.commit({"x": ""}, "Theirs\n\nCo-authored-by: Claude <c@example.com>", author="Ben")
    for head, results in (("a", ["passed"]), ("b", ["red", "passed"]), ("c", ["running"])):
        for result in results:
            books.board.keep_ci(head, Ci((Job("test", result),)))
    findings = Findings(books.journal)
    said = [("real", "button"), ("accept", "command"), ("not-real", "reaction")]
    for verdict, route in (*said, ("real", "orchestrator"), ("real", "scripted")):
        place = Place("sql-injection", "a", 1, "", "", "")
        number = findings.add(books.id, place, "landdesk/a", "", "", "closed")
        findings.decide(findings.get(number), verdict, "", Act(Actor("u", "U", "slack", route)))


def hours(tasks, *each):
    names = ("median", "slowest", "on_people", "on_agent")
    return {"tasks": tasks} | {n: h * HOUR for n, h in zip(names, each, strict=True)}


def cost(*values):
    return dict(zip(("tasks", "per_landed", "with_lost", "lost_dollars"), values, strict=True))


def test_every_figure_is_what_a_pencil_gives(books, landdesk):
    a_busy_day(books)
    with time_machine.travel(NOW, tick=False):
        answer = landdesk.json("evals")
    codex, acp = answer["rows"]
    assert codex == {
        "name": "codex",
        "cost": {
            "billed": cost(3, (1 + 3 + 0.5) / 3, (1 + 3 + 0.5 + 1.5) / 3, 1.5),
            "plan": cost(1, 10, 10 + 4, 4),
            "unknown": cost(0, None, None, 0),
        },
        "landed_cost_unknown": 1,
        "lost_cost_unknown": 0,
        "started": 7,
        "finished": 5,
        "landed": 4,
        "landed_rate": 4 / 7,
        "reverted": 1,
        "first_checks": {"green": 3, "of": 4, "rate": None},
        "first_ci": {"green": 1, "of": 2, "rate": None},
        "findings": {"raised": 5, "real": 2, "of": 3, "rate": None},
        "races": {"won": 1, "of": 1, "rate": None},
        # a b c d f took 1 4 2 3 5 hours, of which the agent had 1 2 2 3 5.
        "seconds_to_done": hours(5, 3, 5, 0, 2),
        # a b c d took 1 2 6 6 hours: people had 1 2 3 6, and the agent 0 0 3 0.
        "seconds_to_land": hours(4, 4, 6, 2.5, 0),
        "waiting_on_people": {"tasks": 2, "longest": 40 * DAY},
        "waiting_on_agent": {"tasks": 1, "longest": 10 * HOUR},
    }
    assert (acp["started"], acp["finished"], acp["landed"], acp["landed_rate"]) == (2, 0, 0, None)
    assert (acp["cost"]["plan"], acp["lost_cost_unknown"]) == (cost(0, None, None, 7), 1)
    assert acp["races"] == {"won": 0, "of": 1, "rate": None}
    assert answer["elsewhere"] == [{"name": "Ben + Claude", "landed": 1, "reverted": 0}]

    shown = [" ".join(line.split()) for line in landdesk.text("evals", "shop").splitlines()]
    assert shown[3] == "Per landed, billed $1.50 –"
    assert {"Landed 4 of 7 (57%) 0 of 2", "Races won 1 of 1 0 of 1"} <= set(shown)


def test_outside_names_stay_text_and_within_the_width(books, landdesk):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    names = ["=1+1", "a;@SUM(A1)", r"$\frac$ [bold]" + "長" * 60, secret]
    for number, name in enumerate(names):
        books.task(f"t{number}", model=name)
    table = landdesk.text("evals", "--by", "model")
    assert "[bold]" in table
    assert max(len(line) + line.count("長") for line in table.splitlines()) <= 80
    rows = list(csv.DictReader(io.StringIO(landdesk.text("evals", "--by", "model", "--csv"))))
    assert {"'=1+1", "a;'@SUM(A1)"} < {row["name"] for row in rows}
    assert {(row["started"], row["landed_rate"]) for row in rows} == {("1", "")}

    card = in_chat(books, "evals --by model")
    assert card == card.from_json(card.to_json())
    assert card.image.png.startswith(b"\x89PNG")
    assert "ghp_" not in card.image.description
    figures = [line.text for line in card.lines if line.kind == "excerpt"]
    assert max(len(part) for text in figures for part in text.split("\n")) == 32


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("--since soon", "--since takes"),
        ("--since 2999-01-01", "no time"),
        ("shpo", "Did you mean shop?"),
        ("judge --csv", "takes no"),
    ],
)
def test_bad_input_is_named(landdesk, words, complaint):
    result = landdesk("evals", *words.split())
    assert (result.status, complaint in result.err) == (2, True)


def test_events_are_for_admins_and_their_own_projects(books, landdesk, monkeypatch):
    for project, subject, age in ((1, "old", 9), (2, "theirs", 0), *[(1, n, 0) for n in "abc"]):
        act = Act(Actor("U1", "Ana", "slack"), at=NOW - age * DAY)
        events.record(books.journal, project, subject, "said", act, "two\nlines")

    def subjects(text):
        return [json.loads(line)["subject"] for line in text.splitlines()]

    assert subjects(landdesk.text("events")) == ["old", "a", "b", "c"]
    assert subjects(landdesk.text("events", "--since", "1w")) == ["a", "b", "c"]
    monkeypatch.setattr(events_command, "MOST_IN_CHAT", 2)
    card = in_chat(books, "events")
    assert subjects(card.attachment.text) == ["b", "c"]
    assert card.text.startswith("2 events\nChat takes the latest 2.")
    with pytest.raises(NotAllowed):
        in_chat(books, "events", Role.MEMBER)


def test_the_week_is_told_once_and_only_when_something_landed(repo, tmp_path):
    books = Books(repo, tmp_path / "state", slack_channel="C1")

    def sends(days_ago):
        return weekly.send_if_due(books.journal, books.lookout, ["slack"], NOW - days_ago * DAY)

    assert not sends(40)
    assert not sends(30)
    for name, dollars, done, landed in (("a", 4, 210, 200), ("b", 1, 9, 8), ("c", 2, 9, 6)):
        books.task(name, {name: ""}, [("done", done)], 300, dollars={"billed": dollars})
        books.merge(name, landed)
    assert [sends(0), sends(0)] == [True, False]
    assert Outbox(books.journal).next_in("slack", "C1", ()).card.text.split("\n  ") == [
        "The last 7 days · shop",
        "Tasks landed: 2 (the week before: 1)",
        "Cost per landed task, billed: $1.50 (the week before: $4.00)",
        "Done to landed, median: 2 h (the week before: 10 h)",
        "Waiting on people now: 0",
    ]
