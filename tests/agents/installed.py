"""The real harnesses, set up to talk to a scripted model and to nothing else."""

import json
import os
from pathlib import Path

from tests.runner.needs import lacking

KEY = "dummy-model-key-for-tests"
KEY_ENV = "SCRIPTED_MODEL_KEY"
MODELS = {
    "claude-code": "claude-opus-5-6",
    "codex": "gpt-6.3-astra",
    "opencode": "claude-sonnet-4-6",
    "builtin": "claude-sonnet-5-6",
}
"""What each asks for with these settings."""

# Read on import, as every test starts by clearing Landdesk's variables.
_PREFIX = os.environ.get("LANDDESK_TEST_AGENTS")


def needs_agents():
    if not _PREFIX:
        lacking("LANDDESK_TEST_AGENTS is not set")


def program(name):
    """Only ever the pinned copy: one on PATH could be somebody's own, with their login."""
    needs_agents()
    path = Path(_PREFIX, "node_modules/.bin", name).absolute()
    if not path.exists():
        lacking(f"{name} is not installed in LANDDESK_TEST_AGENTS")
    return str(path)


def agent_settings(name, model_server):
    """The [agents.NAME] table, and the variables that the bot's process needs."""
    return {**_table(name, model_server.url), "key_env": KEY_ENV}, {KEY_ENV: KEY}


def _table(name, url):
    if name == "builtin":
        return {"harness": "anthropic", "env": {"ANTHROPIC_BASE_URL": url}}
    if name == "claude-code":
        return {"harness": name, "command": [program("claude")], "env": {"ANTHROPIC_BASE_URL": url}}
    if name == "codex":
        env = {"OPENAI_BASE_URL": f"{url}/v1"}
        return {"harness": name, "command": [program("codex")], "env": env}
    assert name == "opencode", name
    options = {"baseURL": f"{url}/v1", "apiKey": f"{{env:{KEY_ENV}}}"}
    return {
        "harness": "acp",
        "command": [program("opencode"), "acp"],
        "model": f"anthropic/{MODELS[name]}",
        "env": {
            "OPENCODE_CONFIG_CONTENT": json.dumps(
                {"provider": {"anthropic": {"options": options}}}
            ),
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            # It would download its plugin library into every fresh home.
            "npm_config_offline": "true",
        },
    }
