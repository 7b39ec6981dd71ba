"""Every harness behind one call."""

import asyncio
import os
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import PurePath
from typing import Literal

from bot.agents.events import OUT_OF_MONEY
from bot.agents.job import Job, LostSession
from bot.agents.process import INTERRUPTED
from bot.agents.programs import Program, locate
from bot.agents.turn import Doing, Ending, Remember, Reporter, Turn
from bot.config.settings import Agent
from bot.errors import BadInput, LanddeskError
from bot.runner.runner import Runner

Metering = Literal["live", "late", "none"]
Adapter = Callable[[Job, Program], Awaitable[Ending]]


@dataclass(frozen=True)
class Harness:
    adapter: str
    """The module with its `take_turn`. Imported on first use, as some libraries take a second."""
    metering: Metering
    resumes: bool = True
    command: tuple[str, ...] = ()
    key_env: str = ""
    install: str = "Install it, or give its full path in the agent's `command`."


HARNESSES = {
    "command": Harness("command", "none", resumes=False),
    "claude-code": Harness(
        "claude_code",
        "live",
        command=("claude",),
        install="Install it with `npm install -g @anthropic-ai/claude-code`.",
    ),
    "codex": Harness(
        "codex",
        "live",
        command=("codex",),
        install="Install it with `npm install -g @openai/codex`.",
    ),
    "acp": Harness("acp_agent", "late"),
    "anthropic": Harness(
        "builtin.adapter", "live", command=(sys.executable,), key_env="ANTHROPIC_API_KEY"
    ),
}
OPENCODE = Harness("opencode", "live", install="Install it with `npm install -g opencode-ai`.")


def metering(agent: Agent) -> Metering:
    """When it reports cost: as it goes, at the end of a turn, or never."""
    return harness_of(agent).metering


def resumes(agent: Agent) -> bool:
    return harness_of(agent).resumes


def check(agent: Agent) -> None:
    """Raises BadInput, with the fix, if it plainly cannot run."""
    program_of(agent)
    _key(agent)


async def take_turn(
    runner: Runner, agent: Agent, turn: Turn, report: Reporter, interrupt: asyncio.Event
) -> Ending:
    """Setting `interrupt` stops it within a few seconds, with its spend reported."""
    try:
        key = _key(agent)
        agent = replace(agent, key_env=key_name(agent))
        if turn.prompt.lstrip().startswith("/") and resumes(agent):
            # Harnesses would run it as one of their own commands, and never ask the model.
            turn = replace(turn, prompt=f"The request:\n{turn.prompt}")
        job = Job(runner, agent, turn, report, interrupt, key, {key})
        ending = await _resume_or_restart(job)
    except LanddeskError as error:
        return Ending("failed", str(error))
    if interrupt.is_set() and ending.kind == "failed":
        return INTERRUPTED
    return replace(ending, text=job.masked(ending.text))


async def _resume_or_restart(job: Job) -> Ending:
    program = await asyncio.to_thread(program_of, job.agent)
    await asyncio.to_thread(job.runner.containment)  # Finding the sandbox blocks, once.
    module = f"{__package__}.{harness_of(job.agent).adapter}"
    adapter: Adapter = (await asyncio.to_thread(import_module, module)).take_turn
    if job.interrupt.is_set():
        return INTERRUPTED
    if job.turn.dollars_left <= 0 and metering(job.agent) != "none":
        return OUT_OF_MONEY
    try:
        return await adapter(job, program)
    except LostSession:
        await job.report(Remember(""))
        await job.report(Doing("Starting afresh: its earlier conversation is gone"))
        return await adapter(replace(job, turn=replace(job.turn, memory="")), program)


def harness_of(agent: Agent) -> Harness:
    programs = (PurePath(word).name for word in agent.command)
    if agent.harness == "acp" and any(name.startswith("opencode") for name in programs):
        return OPENCODE
    return HARNESSES[agent.harness]


def program_of(agent: Agent) -> Program:
    harness = harness_of(agent)
    command = agent.command or harness.command
    if not command or not command[0]:
        raise BadInput(
            f'An agent with harness = "{agent.harness}" needs a program to run. '
            'Add command = ["PROGRAM", "ARGUMENT"] to its table.'
        )
    return locate(agent, command, harness.install)


def key_name(agent: Agent) -> str:
    """Only a variable that the config names: a stray key must not replace a subscription."""
    return agent.key_env or harness_of(agent).key_env


def _key(agent: Agent) -> str:
    name = key_name(agent)
    key = os.environ.get(name, "").strip()
    if name and not key:
        raise BadInput(
            f"{name} is not set. Put the model key in it or in the token file and restart "
            "Landdesk, or change the agent's `key_env`."
        )
    return key
