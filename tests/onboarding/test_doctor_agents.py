"""The real harnesses in the real sandbox, with dummy logins and a scripted model."""

import json
from dataclasses import replace

import pytest
import tomlkit

from bot.journal import lock
from handlers.onboarding.doctor import agents, machine
from tests.agents.conftest import model  # noqa: F401
from tests.agents.installed import agent_settings
from tests.agents.test_logins import LOGINS, log_in
from tests.fakes.model import Fail, Say
from tests.forges.loopback import Answer, Loopback
from tests.onboarding.conftest import doctor
from tests.runner.conftest import runner  # noqa: F401
from tests.runner.needs import slow

pytestmark = pytest.mark.timeout(300)


@pytest.fixture
def use(request, configure, monkeypatch):
    request.getfixturevalue("runner")
    server = request.getfixturevalue("model")
    closed = lambda *given, **more: replace(room(*given, **more), hosts=(server.host,))  # noqa: E731
    room = machine.Room
    monkeypatch.setattr(machine, "Room", closed)

    def set_up(name, with_key=False):
        table, env = agent_settings(name, server)
        for variable, key in env.items():
            monkeypatch.setenv(variable, key)
        if not with_key:
            del table["key_env"]
        if name == "opencode":
            options = {"options": {"baseURL": f"{server.url}/v1"}}
            table["env"]["OPENCODE_CONFIG_CONTENT"] = json.dumps(
                {"provider": {"anthropic": options}}
            )
        configure(tomlkit.dumps({"agents": {"it": table}}))
        return server

    return set_up


@slow
@pytest.mark.parametrize("name", LOGINS)
def test_a_login_is_found_for_nothing_and_proved_only_on_request(landdesk, use, name):
    server, token = use(name), log_in(name)
    before = LOGINS[name].source().read_text()
    free = doctor(landdesk)["agent it"]
    assert (free["status"], server.requests, server.renewals) == ("unknown", [], [])
    assert "It starts in the sandbox, with your" in free["detail"]

    server.script(Say("OK"))
    paid = doctor(landdesk, "--spend")["agent it"]
    assert (paid["status"], [request.key for request in server.requests]) == ("ok", [token])
    assert "That cost $0.0" in paid["detail"]
    assert LOGINS[name].source().read_text() == before


@slow
@pytest.mark.parametrize("name", LOGINS)
def test_a_login_that_does_not_reach_the_sandbox_fails(landdesk, use, name, monkeypatch):
    use(name)
    log_in(name)
    monkeypatch.setattr("bot.agents.home.put", lambda *_: None)
    assert "finds no login" in doctor(landdesk)["agent it"]["detail"]


@slow
def test_a_refused_key_fails_with_its_fix(landdesk, use):
    use("builtin", with_key=True).script(Fail(401, "invalid x-api-key"))
    assert "Check the key in SCRIPTED_MODEL_KEY" in doctor(landdesk, "--spend")["agent it"]["fix"]


def test_a_login_is_not_renewed_beside_a_running_bot(landdesk, use, state):
    server = use("codex")
    log_in("codex", seconds=agents.RENEW_WITHIN_SECONDS // 2)
    held = lock.hold(state)
    assert doctor(landdesk, "--spend")["agent it"]["status"] == "unknown"
    held.release()
    assert (server.requests, server.renewals) == ([], [])


def test_a_missing_program_login_or_key_each_have_their_fix(landdesk, configure, tmp_path):
    (tmp_path / "programs/codex").touch(mode=0o700)
    kinds = ("claude-code", "codex", "anthropic")
    configure(tomlkit.dumps({"agents": {kind: {"harness": kind} for kind in kinds}}))
    parts = doctor(landdesk)
    for kind, fix in zip(kinds, ("npm install", "codex login", "token file"), strict=True):
        assert (parts[f"agent {kind}"]["status"], fix in parts[f"agent {kind}"]["fix"]) == (
            "failed",
            True,
        )


@slow
def test_the_judges_key_is_tried_with_a_request_that_is_free(landdesk, configure, monkeypatch):
    def answer(request):
        is_known = "good-key" in str(request.headers)
        return Answer(
            {"input_tokens": 8}, 200 if is_known else 401, {"content-type": "application/json"}
        )

    with Loopback(answer) as server:
        configure(f'[judge]\non = true\nurl = "{server.url}"\n')
        for key, status in (("", "failed"), ("bad-key", "failed"), ("good-key", "ok")):
            monkeypatch.setenv("ANTHROPIC_API_KEY", key)
            found = doctor(landdesk)["judge"]
            assert found["status"] == status, found["detail"]
    assert {request.path for request in server.requests} == {"/v1/messages/count_tokens"}
