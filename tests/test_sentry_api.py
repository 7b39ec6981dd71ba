import time

import pytest

from bot.journal.database import Journal
from bot.watches.sentry_api import LONGEST_TRACE, Issue, Sentry
from bot.web import Web, WebError
from tests.fakes.sentry import PRIVATE, FakeSentry, exception
from tests.forges.loopback import Answer

NOON = 1_780_000_000
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.fixture
def server():
    with FakeSentry() as server:
        yield server


@pytest.fixture
def sentry(server, tmp_path):
    return Sentry(Web(server.url, Journal(tmp_path), f"Bearer {server.token}"), "acme", "shop")


def trace(sentry):
    return sentry.stack_trace(sentry.new_since(0)[0])


def test_new_issues_are_the_unresolved_ones_since_the_moment(server, sentry):
    server.add("Old", NOON + 0.25)
    server.resolve(server.add("Resolved", NOON + 5))
    id = server.add("KeyError: 'sku'", NOON + 0.5)

    url = f"{server.url}/organizations/acme/issues/{id}/"
    assert sentry.new_since(NOON + 0.5) == [
        Issue(id, "SHOP-3", "KeyError: 'sku'", "shop/cart.py in total", url, 1, NOON + 0.5)
    ]


def test_an_issue_that_arrives_between_pages_repeats_none(server, sentry):
    server.page_size, answer = 2, server.answer
    ids = [server.add(f"Error {n}", NOON + n) for n in range(5)]

    def shifting(request):
        page = answer(request)
        server.add("Late", NOON + 100)
        return page

    server.answer = shifting
    assert [issue.id for issue in sentry.new_since(NOON)] == ids


def test_each_regression_has_a_moment_of_its_own(server, sentry):
    server.add("Never resolved", NOON)
    id = server.add("Back again", NOON)
    server.regress(id, NOON + 60)
    server.activity[id].insert(0, {"type": "note", "dateCreated": "2030-01-01T00:00:00Z"})
    assert [(issue.id, issue.regressed_at) for issue in sentry.regressed()] == [(id, NOON + 60)]

    server.resolve(id)
    assert sentry.regressed() == []
    server.regress(id, NOON + 120)
    assert [issue.regressed_at for issue in sentry.regressed()] == [NOON + 120]


def test_it_waits_for_a_spent_rate_limit_to_lift(server, sentry, monkeypatch):
    waits, answer = [], server.answer
    spent = {"X-Sentry-Rate-Limit-Remaining": 0, "X-Sentry-Rate-Limit-Reset": time.time() + 99}
    server.answer = lambda request: Answer(answer(request).body, headers=spent)
    monkeypatch.setattr(time, "sleep", waits.append)
    server.regress(server.add("Back again", NOON), NOON + 60)

    assert len(sentry.regressed()) == 1
    assert waits == [2, 2]


def test_a_trace_gives_the_chain_and_nothing_private(server, sentry):
    id = server.add(f"CheckoutError: refused {TOKEN}", NOON)
    cause = exception("OSError: timed out", [("site-packages/net.py", 7, "get", "raise OSError")])
    server.events[id]["entries"][0]["data"]["values"].insert(0, cause)

    assert trace(sentry) == (
        "  site-packages/net.py:7 in get (library)\n    raise OSError\nOSError: timed out\n\n"
        "Which led to:\n"
        "  shop/cart.py:12 in total\n    return prices[sku]\nCheckoutError: refused [masked]"
    )
    assert PRIVATE in str(server.events[id]) and TOKEN not in repr(sentry.new_since(0))


def test_a_long_trace_keeps_the_projects_frames_and_the_innermost(server, sentry):
    library = [("site-packages/orm.py", n, "run", "x" * 500) for n in range(1, 301)]
    server.add("Error: " + "long " * 5000, NOON, [("shop/app.py", 3, "main", "go()"), *library])

    text = trace(sentry)
    assert LONGEST_TRACE - 400 < len(text) <= LONGEST_TRACE
    assert "shop/app.py:3" in text and "orm.py:300 " in text and "frames left out" in text
    assert text.splitlines()[-1].startswith("Error: long")


def test_events_without_an_exception(server, sentry):
    id = server.add("Slow checkout", NOON)
    stack = server.events[id]["entries"][0]["data"]["values"][0]["stacktrace"]
    server.events[id]["entries"] = [{"type": "message", "data": {"formatted": "Slow checkout"}}]
    assert trace(sentry) == "Its latest event has no stack trace."

    threads = [{"stacktrace": None}, {"current": True, "stacktrace": stack}]
    server.events[id]["entries"].append({"type": "threads", "data": {"values": threads}})
    assert trace(sentry) == "  shop/cart.py:12 in total\n    return prices[sku]\nSlow checkout"

    del server.events[id]
    assert "no longer has" in trace(sentry)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"down": True}, "unreachable"),
        ({"token": "another"}, "no credential"),
        ({"answer": lambda _: Answer({"issues": []})}, "cannot tell"),
        ({"answer": lambda _: Answer({})}, "cannot tell"),
        ({"answer": lambda _: Answer(b"<html>")}, "cannot tell"),
    ],
)
def test_a_failure_is_never_an_empty_list(server, sentry, change, cause):
    vars(server).update(change)
    with pytest.raises(WebError) as raised:
        sentry.regressed()
    assert raised.value.cause == cause
