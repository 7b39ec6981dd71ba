import itertools
import threading
import time

import pytest
import time_machine

from bot import web as module
from bot.journal.database import Journal
from bot.web import Web, WebError, understood, within
from tests.forges.loopback import Answer, Loopback


@pytest.fixture
def server():
    with Loopback(lambda _: Answer([])) as server:
        yield server


@pytest.fixture(scope="module")
def journal(tmp_path_factory):
    return Journal(tmp_path_factory.mktemp("web"))


@pytest.fixture
def web(server, journal):
    journal.run("DELETE FROM marks")
    return Web(server.url, journal, "Bearer opensesame")


def refusal(call, *args):
    with pytest.raises(WebError) as raised:
        call(*args)
    return raised.value


def test_the_answers_used_last_are_kept_by_etag(server, web, monkeypatch):
    def answer(request):
        if request.headers["If-None-Match"]:
            return Answer(status=304)
        return Answer([request.path] * 9000, headers={"ETag": '"1"'})

    server.answer = answer
    monkeypatch.setattr(module, "_MOST_REMEMBERED_BYTES", 5000)
    for path in ("/a", "/b", "/a", "/c", "/a", "/b"):
        assert web.get(path).json() == [path] * 9000
    assert [request.status for request in server.requests] == [200, 200, 304, 200, 304, 200]


def test_pages_stay_on_the_host_and_come_to_an_end(server, web, monkeypatch):
    def answer(request):
        page = int(request.query["page"])
        link = f'<{server.url}/misnamed?page={page + 1}>; rel="next"; results="{page != 2}"'
        return Answer(page, headers={"Link": link.lower()})

    server.answer = answer
    assert [reply.json() for reply in web.pages("/list", {"page": 1})] == [1, 2]
    assert {request.path for request in server.requests} == {"/list"}
    monkeypatch.setattr(module, "MOST_PAGES", 2)
    assert "over 2 pages" in str(refusal(list, web.pages("/list?page=3")))


def test_refusals_have_a_cause_and_no_token(server, web):
    causes = {304: "cannot tell", 401: "no credential", 404: "cannot tell", 502: "unreachable"}
    for status, cause in causes.items():
        server.answer = lambda _, status=status: Answer({"message": "Not\nopensesame"}, status)
        error = refusal(web.get, "/")
        assert (error.cause, error.status) == (cause, status)
    assert str(error).endswith("answered 502: Not [masked].")


def test_a_token_that_was_pasted_badly_is_not_sent_or_shown(server, journal):
    error = refusal(Web(server.url, journal, "Bearer open\nsesame").get, "/")
    assert error.cause == "no credential" and "sesame" not in str(error) and not server.requests


def test_a_redirect_takes_no_token_or_cookie_along_and_loses_no_write(server, web):
    with Loopback(lambda _: Answer(b"the whole log")) as storage:
        headers = {"Location": storage.url, "Set-Cookie": "session=1"}
        server.answer = lambda _: Answer(status=302, headers=headers)
        assert web.get("/log", tail=3).body == b"log"
        assert not {"Authorization", "Cookie"} & set(storage.requests[0].headers)
        assert "nothing was sent" in str(refusal(web.send, "PATCH", "/pull", {}))


def test_every_kind_of_rate_limit_outlasts_a_restart(server, web, journal):
    now, spent = int(time.time()), {"X-RateLimit-Remaining": 0}
    for answer, seconds in (
        (Answer(status=429, headers={"Retry-After": 120}), 120),
        (Answer(status=429, headers={"Retry-After": 10**9}), 3600),
        (Answer({"message": "You exceeded a secondary rate limit"}, 403), 60),
        (Answer(status=403, headers=spent | {"X-RateLimit-Reset": 300}), 300),
    ):
        server.answer = lambda _, answer=answer: answer
        with time_machine.travel(now, tick=False) as clock:
            assert refusal(web.get, "/").status == 429
            server.answer, restarted = lambda _: Answer([]), Web(server.url, journal)
            clock.shift(seconds - 1)
            assert refusal(restarted.get, "/").cause == "unreachable"
            clock.shift(2)
            assert restarted.get("/").json() == []
        journal.run("DELETE FROM marks")


def test_the_last_request_allowed_is_answered_and_the_next_is_not_made(server, web):
    headers = {"RateLimit-Remaining": 0, "RateLimit-Reset": int(time.time()) + 100}
    server.answer = lambda _: Answer([1], headers=headers)
    assert web.get("/").json() == [1]
    assert refusal(web.get, "/").status == 429 and len(server.requests) == 1


def test_silence_and_endless_answers_are_given_up_on(server, web, monkeypatch):
    server.answer = lambda _: Answer(itertools.repeat(b"x" * 1000))
    monkeypatch.setattr(module, "LARGEST_ANSWER", 10_000)
    assert "answered with over" in str(refusal(web.get, "/"))
    with within(0.02):
        assert refusal(web.get, "/", None, None, 10).cause == "unreachable"
    finished = threading.Event()
    server.answer = lambda _: finished.wait() and Answer()
    with within(0.02), within(60):
        assert refusal(web.get, "/").cause == "unreachable"
    finished.set()


def test_an_answer_of_the_wrong_shape_cannot_tell(server, web):
    assert "unexpected" in str(refusal(understood("It")(lambda: web.get("/").json()["key"])))
    server.answer = lambda _: Answer(b"<html>Log in</html>")
    assert "not JSON" in str(refusal(web.get("/").json))
