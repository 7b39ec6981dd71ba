"""Offers the agents that this machine has, and says who would pay for each."""

import os

from bot.agents import harnesses
from bot.agents.payer import installed, payer_of
from bot.config.settings import Agent
from bot.errors import BadInput, suggestion
from bot.wording import listed
from handlers.onboarding.init.draft import Draft
from handlers.onboarding.interview import names_in, say

_NONE_FOUND = (
    "No agent was found. Install Claude Code, Codex or OpenCode, or set ANTHROPIC_API_KEY,"
    " and run landdesk init again. The desk needs none."
)


def set_up_agents(draft: Draft, user: str) -> None:
    config, project = draft.edit.config(), draft.project
    kinds = [harnesses.harness_of(agent) for agent in config.agents.values()]
    found = {
        name: agent
        for name, agent in installed().items()
        if name not in config.agents and not any(harnesses.harness_of(agent) is k for k in kinds)
    }
    everyone = {**config.agents, **found}

    def read(typed: str) -> list[str]:
        names = list(found) if typed == "all" else names_in(typed.casefold(), spaces_divide=True)
        for name in (name for name in names if name not in everyone):
            others = f" There is {listed(list(everyone), 10)}." if everyone else f" {_NONE_FOUND}"
            raise BadInput(f"{name} was not found here.{suggestion(name, everyone) or others}")
        return [name for name in names if name in found]

    if everyone:
        say(f"Agents. Whoever in the team starts one, it uses what {user} has on this machine:")
        for name, agent in everyone.items():
            say(f"  {name:10} {_whose(agent)}{' It is set up.' * (name in config.agents)}")
        say(
            f"Nothing runs until somebody starts it. A task stops at ${project.task_dollars:g},"
            f" and all of them at ${config.daily_dollars:g} a day."
        )
    elif not draft.interview.given("agents"):
        say(_NONE_FOUND)
    if found or draft.interview.given("agents"):
        question = f"Which may members start: {', '.join(found)}?"
        for name in draft.interview.ask("agents", question, read, "none"):
            draft.edit.set(("agents", name, "harness"), found[name].harness)
            if variable := found[name].key_env:
                draft.edit.set(("agents", name, "key_env"), variable)
            if command := list(found[name].command):
                draft.edit.set(("agents", name, "command"), command)
    for variable in map(harnesses.key_name, draft.edit.config().agents.values()):
        if key := os.environ.get(variable, "").strip():
            draft.keyring.note(variable, key)


def _whose(agent: Agent) -> str:
    payer = payer_of(agent)
    if payer.fix:
        return f"no login yet. {payer.fix}"
    return f"{payer.said or 'whatever its own settings give it'}."
