"""The user's own login, which here is always a dummy in the test's scratch home."""

import asyncio
import base64
import json
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

from bot.agents import lending
from bot.agents.logins import ClaudeLogin, CodexLogin, OpenCodeLogin
from tests.agents.conftest import HERE, Bench
from tests.agents.installed import KEY
from tests.fakes.model import PlanLimit, Run, Say

pytestmark = pytest.mark.timeout(300)

REFRESH = "dummy-refresh-token"
LOGINS = {"claude-code": ClaudeLogin(), "codex": CodexLogin(), "opencode": OpenCodeLogin("")}


def web_token(**claims):
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().strip('=')}.c2ln"


def log_in(name, seconds=3600):
    """Returns the token that the model should be sent."""
    expiry = int(time.time() + seconds)
    token = web_token(exp=expiry)
    account = {"https://api.openai.com/auth": {"chatgpt_plan_type": "plus"}}
    saved = {
        "claude-code": {
            "claudeAiOauth": {
                "accessToken": token,
                "refreshToken": REFRESH,
                "expiresAt": expiry * 1000,
                "scopes": ["user:inference"],
            },
            "mcpOAuth": {"forge": {"accessToken": "dummy-forge-token"}},
        },
        "codex": {
            "auth_mode": "chatgpt",
            "last_refresh": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "tokens": {
                "id_token": web_token(**account),
                "access_token": token,
                "refresh_token": REFRESH,
                "account_id": "dummy-account",
            },
        },
        "opencode": {
            "anthropic": {"type": "api", "key": token},
            "gitlab": {"type": "api", "key": "dummy-forge-token"},
        },
    }[name]
    source = LOGINS[name].source()
    source.parent.mkdir(parents=True, exist_ok=True)
    source.write_text(json.dumps(saved))
    return token


def without_key(bench, name):
    bench.use(name, key_env="")
    if name == "opencode":
        config = {"provider": {"anthropic": {"options": {"baseURL": f"{bench.model.url}/v1"}}}}
        bench.set_env(OPENCODE_CONFIG_CONTENT=json.dumps(config))
    return bench


@pytest.mark.parametrize("name", LOGINS)
async def test_the_login_works_inside_and_cannot_be_changed(bench, model, monkeypatch, name):
    for variable in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "CODEX_API_KEY"):
        monkeypatch.setenv(variable, "the-judges-key")
    token, login = log_in(name), LOGINS[name]
    before = login.source().read_text()
    look, meddle = Run(f"echo LENT$(cat ~/{login.name}); env"), Run(f"echo > {login.source()}")

    taken = await without_key(bench, name).turn(look, meddle, Say(f"It is {token}"))

    assert (taken.ending.kind, taken.ending.text) == ("finished", "It is [masked]")
    assert {request.key for request in model.requests} == {token}
    assert {spent.billing for spent in bench.spent} == {"billed" if name == "opencode" else "plan"}
    seen = model.requests[-1].text
    assert "LENT{" in seen
    assert not [word for word in (REFRESH, "dummy-forge-token", "the-judges-key") if word in seen]
    assert login.source().read_text() == before
    assert not (bench.room.home / login.name).exists()


@pytest.mark.parametrize("name", ["claude-code", "codex"])
async def test_a_plans_limit_says_when_it_lifts(bench, name):
    log_in(name)
    lifts = int(time.time()) + 5000

    ending = (await without_key(bench, name).turn(PlanLimit(lifts))).ending

    assert (ending.kind, ending.resets_at) == ("plan-limit", lifts)


@pytest.mark.parametrize(
    ("name", "fix"), [("claude-code", "claude auth login"), ("codex", "codex login")]
)
async def test_no_login_says_how_to_log_in(bench, model, name, fix):
    without_key(bench, name)
    if name == "codex":
        # A server of one's own may need no login. This is refused before anything starts.
        bench.agent = replace(bench.agent, command=("false",), env={})

    ending = (await bench.turn()).ending

    assert ending.kind == "failed" and f"Run `{fix}`" in ending.text
    assert not model.requests


async def test_a_named_key_wins_over_the_login(bench, model):
    log_in("claude-code")

    await bench.use("claude-code").turn(Say("Done."))

    assert [request.key for request in model.requests] == [KEY]


async def test_a_console_login_is_billed(bench, model):
    (Path.home() / ".claude.json").write_text('{"primaryApiKey": "dummy-console-key"}')

    await without_key(bench, "claude-code").turn(Say("Done."))

    assert [request.key for request in model.requests] == ["dummy-console-key"]
    assert {spent.billing for spent in bench.spent} == {"billed"}


async def test_a_token_renewed_by_the_user_reaches_a_running_agent(bench, model, monkeypatch):
    monkeypatch.setattr(lending, "LOOK_SECONDS", 0.05)
    tokens = [log_in("claude-code")]

    def renew_meanwhile(_):
        tokens.append(log_in("claude-code", 7200))
        return Run(f"until grep -q {tokens[1]} ~/{ClaudeLogin.name}; do sleep 0.05; done")

    await without_key(bench, "claude-code").turn(renew_meanwhile, Say("Done."))

    assert [request.key for request in model.requests] == tokens


async def test_codex_renews_a_token_that_is_about_to_expire(bench, model, monkeypatch):
    log_in("codex", 400)
    fresh = web_token(exp=int(time.time()) + 9000)
    model.new_tokens = {"access_token": fresh, "refresh_token": "dummy-next-refresh-token"}
    monkeypatch.setattr(CodexLogin, "token_host", model.host)
    without_key(bench, "codex").set_env(CODEX_REFRESH_TOKEN_URL_OVERRIDE=f"{model.url}/oauth/token")

    taken = await bench.turn(Say("OK"), Say("Done."))

    assert taken.ending.text == "Done."
    assert [REFRESH in sent for sent in model.renewals] == [True]
    assert model.requests[-1].key == fresh
    assert CodexLogin().read()["tokens"].items() >= model.new_tokens.items()


def stand_in(bench, monkeypatch):
    monkeypatch.setattr(ClaudeLogin, "token_host", bench.model.host)
    bench.use("command", harness="claude-code", key_env="")
    bench.agent = replace(bench.agent, command=(sys.executable, str(HERE / "renewing_claude.py")))
    bench.model.new_tokens = {
        "accessToken": "dummy-renewed-token",
        "refreshToken": "dummy-next-refresh-token",
        "expiresAt": (time.time() + 9000) * 1000,
    }
    return bench


async def test_turns_share_one_renewal_and_write_nothing_back(tmp_path, repo, model, monkeypatch):
    log_in("claude-code", -5)
    benches = [Bench(tmp_path / name, repo.path, model, monkeypatch) for name in "abc"]

    taken = await asyncio.gather(*(stand_in(bench, monkeypatch).turn() for bench in benches))

    assert [one.ending.text for one in taken] == ["Renewed: True. Could renew: False."] * 3
    assert model.renewals == [REFRESH]
    saved = ClaudeLogin().read()
    assert saved["claudeAiOauth"].items() >= model.new_tokens.items() and "mcpOAuth" in saved
    assert ClaudeLogin().source().stat().st_mode & 0o077 == 0


async def test_a_renewal_that_fails_leaves_the_login_alone(bench, model, monkeypatch):
    log_in("claude-code", 100)
    before = ClaudeLogin().read()
    stand_in(bench, monkeypatch).model.new_tokens = {}

    taken = await bench.turn()

    assert taken.ending.text == "Renewed: False. Could renew: False."
    assert model.renewals == [REFRESH]
    assert ClaudeLogin().read() == before


def test_opencode_lends_a_subscription_without_its_refresh_token():
    entry = {"type": "oauth", "access": "a", "refresh": REFRESH, "expires": 5000}
    saved, login = {"openai": entry, "anthropic": {"type": "api"}}, OpenCodeLogin("openai")

    assert login.loan(saved) == {"openai": {**entry, "refresh": ""}}
    assert (login.billing(saved), login.expiry(saved)) == ("plan", 5)
    assert login.expiry(login.expired(saved)) < 1
    assert OpenCodeLogin("").billing(saved) == "unknown"
