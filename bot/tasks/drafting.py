"""A task that is ready to be queued: its agent exists, and can be contained."""

import time
from collections.abc import Mapping
from pathlib import Path

from bot.config.settings import Config, Project
from bot.errors import BadInput, suggestion
from bot.tasks.requests import filled
from bot.tasks.task import Asker, Task
from bot.wording import listed


def worded(config: Config, template: str, words: str) -> tuple[str, str]:
    """The template's own name, if one was asked for, and the request it makes of the words."""
    if not template:
        return "", words
    name = chosen("template", template, config.templates)
    return name, filled(name, config.templates[name], words)


def chosen(kind: str, typed: str, known: Mapping[str, object]) -> str:
    if found := next((name for name in known if name.casefold() == typed.casefold()), None):
        return found
    hint = suggestion(typed, known) or (f" There is {listed(list(known), 10)}." if known else "")
    raise BadInput(f"The config has no {kind} called {typed}.{hint}")


def usable_agent(config: Config, project: Project, typed: str) -> str:
    from bot.agents import harnesses  # It brings in asyncio, which no view needs.

    if not config.agents:
        raise BadInput(
            "No agent is set up. Run landdesk init, or add one to the config, such as"
            ' [agents.claude] with harness = "claude-code".'
        )
    agent = chosen("agent", typed or project.agent or next(iter(config.agents)), config.agents)
    harnesses.check(config.agents[agent])
    return agent


def draft(
    config: Config, project: Project, id: int, state: Path, asker: Asker, words: str, agent: str
) -> Task:
    """`agent` is from `usable_agent`, or empty for work that needs none."""
    from bot.agents import harnesses
    from bot.runner.runner import Runner

    Runner(config.sandbox, state).containment()
    return Task(
        project=id,
        request=words,
        asker=asker,
        asked_at=time.time(),
        agent=agent,
        harness=config.agents[agent].harness if agent else "",
        metering=harnesses.metering(config.agents[agent]) if agent else "live",
        workspace=project.workspace,
    )
