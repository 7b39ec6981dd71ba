"""Where the model is, for harnesses that could be talking to anyone."""

import re

from bot.config.settings import Agent

ANTHROPIC = "https://api.anthropic.com"
OPENAI = "https://api.openai.com/v1"

_BY_NAME = {
    "anthropic": ANTHROPIC,
    "openai": OPENAI,
    "gemini": "https://generativelanguage.googleapis.com",
    "google": "https://generativelanguage.googleapis.com",
    "openrouter": "https://openrouter.ai",
}
_BASE_URL = re.compile(r"""(?:base_?url|api_base)"?\s*[:=]\s*"?(https?://[^\s"]+)""", re.IGNORECASE)


def likely_urls(agent: Agent) -> list[str]:
    """Base URLs in its `env`, else the provider that its key's variable or its model names."""
    settings = "\n".join(f"{name}={value}" for name, value in agent.env.items())
    hints = f"{agent.key_env} {agent.model.partition('/')[0]}".lower()
    return _BASE_URL.findall(settings) or [url for name, url in _BY_NAME.items() if name in hints]
