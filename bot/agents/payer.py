"""Whose key or login an agent would use, and which agents this machine has."""

import os
import sys
from dataclasses import dataclass, replace

from bot.agents import harnesses
from bot.agents.logins import ClaudeLogin, CodexLogin, Login, OpenCodeLogin
from bot.agents.providers import likely_urls
from bot.config.settings import Agent
from bot.errors import BadInput

_USUAL = {
    "claude": Agent("claude-code"),
    "codex": Agent("codex"),
    "opencode": Agent("acp", ("opencode", "acp")),
    "builtin": Agent("anthropic"),
}
_USUAL_KEYS = {"claude": "ANTHROPIC_API_KEY", "codex": "OPENAI_API_KEY"}
_KINDS = {"plan": "subscription", "billed": "API key, billed by use", "unknown": "login"}
_KEYCHAIN = " A login in a keychain is not read; docs/agents.md has the way round."


@dataclass(frozen=True)
class Payer:
    said: str
    """Such as "your Claude subscription (ana@example.com)". Empty when there is none."""
    login: Login | None = None
    """What it is lent, unless it has a key."""
    fix: str = ""
    """How to get a login that it needs and lacks."""


def installed() -> dict[str, Agent]:
    """A key is offered only in place of a missing login, so it never replaces a subscription."""
    found = {}
    for name, agent in _USUAL.items():
        try:
            harnesses.check(agent)
        except BadInput:
            continue
        variable = _USUAL_KEYS.get(name, "")
        has_only_a_key = os.environ.get(variable, "").strip() and payer_of(agent).fix
        found[name] = replace(agent, key_env=variable) if has_only_a_key else agent
    return found


def payer_of(agent: Agent) -> Payer:
    if variable := harnesses.key_name(agent):
        return Payer(f"the key in {variable}")
    login: Login
    if agent.harness == "claude-code":
        login, maker, command = ClaudeLogin(), "Claude", "claude auth login"
        if not login.loan(login.read()) and ClaudeLogin().console_key():
            return Payer("your Claude Console key, billed by use")
    elif agent.harness == "codex":
        login, maker, command = CodexLogin(), "OpenAI", "codex login"
    elif harnesses.harness_of(agent) is harnesses.OPENCODE:
        provider = agent.model.partition("/")[0]
        login, maker, command = OpenCodeLogin(provider), "OpenCode", "opencode auth login"
    else:
        return Payer("")
    if not login.loan(saved := login.read()):
        fix = f"Run `{command}` as the user who runs Landdesk, or name a key in its `key_env`."
        # A gateway may need no login, or be given one in `env`.
        is_gateway = bool(likely_urls(Agent(agent.harness, env=agent.env)))
        return Payer("", fix="" if is_gateway else fix + _KEYCHAIN * (sys.platform == "darwin"))
    account = login.account(saved)
    said = f"your {maker} {_KINDS[login.billing(saved)]}" + f" ({account})" * bool(account)
    return Payer(said, login)
