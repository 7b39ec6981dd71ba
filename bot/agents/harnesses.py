"""Every harness behind one call."""

import asyncio
import os
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Literal

from bot.agents.job import Job, LostSession
from bot.agents.process import INTERRUPTED
from bot.agents.programs import Program, locate
from bot.agents.turn import Doing, Ending, Remember, Reporter, Turn
from bot.config.settings import Agent
from bot.errors import BadInput, LanddeskError
from bot.runner.runner import Runner

Metering = Literal["live", "late", "none"]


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
}


def metering(agent: Agent) -> Metering:
    """When it reports cost: as it goes, at the end of a turn, or never."""
    return HARNESSES[agent.harness].metering


def resumes(agent: Agent) -> bool:
    return HARNESSES[agent.harness].resumes


def check(agent: Agent) -> None:
    """Raises BadInput, with the fix, if it plainly cannot run."""
    _program(agent)
    _key(agent)


async def take_turn(
    runner: Runner, agent: Agent, turn: Turn, report: Reporter, interrupt: asyncio.Event
) -> Ending:
    """Setting `interrupt` stops it within a few seconds, with its spend reported."""
    try:
        key = _key(agent)
        job = Job(runner, agent, turn, report, interrupt, key, {key})
        ending = await _resume_or_restart(job)
    except LanddeskError as error:
        return Ending("failed", str(error))
    if interrupt.is_set() and ending.kind == "failed":
        return INTERRUPTED
    return replace(ending, text=job.masked(ending.text))


async def _resume_or_restart(job: Job) -> Ending:
    program = await asyncio.to_thread(_program, job.agent)
    module = f"{__package__}.{HARNESSES[job.agent.harness].adapter}"
    adapter = await asyncio.to_thread(import_module, module)
    if job.interrupt.is_set():
        return INTERRUPTED
    ending: Ending
    try:
        ending = await adapter.take_turn(job, program)
    except LostSession:
        await job.report(Remember(""))
        await job.report(Doing("Starting afresh: its earlier conversation is gone"))
        ending = await adapter.take_turn(replace(job, turn=replace(job.turn, memory="")), program)
    return ending


def _program(agent: Agent) -> Program:
    harness = HARNESSES[agent.harness]
    command = agent.command or harness.command
    if not command or not command[0]:
        raise BadInput(
            f'An agent with harness = "{agent.harness}" needs a program to run. '
            'Add command = ["PROGRAM", "ARGUMENT"] to its table.'
        )
    return locate(command, harness.install)


def _key(agent: Agent) -> str:
    """Only a variable that the config names: a stray key must not replace a subscription."""
    name = agent.key_env or HARNESSES[agent.harness].key_env
    key = os.environ.get(name, "").strip()
    if name and not key:
        raise BadInput(
            f"{name} is not set. Put the model key in it and restart Landdesk, "
            "or change the agent's `key_env`."
        )
    return key
