"""Where the model is, for harnesses that could be talking to anyone."""

import re
from collections.abc import Sequence

from bot.config.settings import Agent

ANTHROPIC = "https://api.anthropic.com"
OPENAI = "https://api.openai.com/v1"
CHATGPT = "https://chatgpt.com"

_BY_NAME = {
    "anthropic": ANTHROPIC,
    "openai": OPENAI,
    "gemini": "https://generativelanguage.googleapis.com",
    "google": "https://generativelanguage.googleapis.com",
    "opencode": "https://opencode.ai",
    "copilot": "https://api.githubcopilot.com",
    "openrouter": "https://openrouter.ai",
}
_BASE_URL = re.compile(r"""(?:base_?url|api_base)"?\s*[:=]\s*"?(https?://[^\s"]+)""", re.IGNORECASE)


def likely_urls(agent: Agent, logins: Sequence[str] = ()) -> list[str]:
    """Base URLs in its `env`, else the providers named by its key's variable, model or logins."""
    settings = "\n".join(f"{name}={value}" for name, value in agent.env.items())
    hints = " ".join([agent.key_env, agent.model.partition("/")[0], *logins]).lower()
    usual = [url for name, url in _BY_NAME.items() if name in hints]
    return _BASE_URL.findall(settings) or ([*usual, CHATGPT] if "openai" in logins else usual)
