"""What OpenCode needs on top of ACP: its login, its switches, and a way round plugins."""

import asyncio
import json
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bot.agents import acp_agent, home
from bot.agents.acp_updates import Updates
from bot.agents.events import parse
from bot.agents.job import Job, LostSession
from bot.agents.lending import lent
from bot.agents.logins import OpenCodeLogin
from bot.agents.meter import Meter
from bot.agents.opencode_usage import watched
from bot.agents.programs import Program
from bot.agents.providers import likely_urls
from bot.agents.turn import Billing, Ending
from bot.errors import BadInput
from bot.runner.room import Room

GUIDANCE = ".landdesk/guidance.md"
ASIDE = ".landdesk/aside"
_CONFIG = "OPENCODE_CONFIG_CONTENT"
_SWITCHES = ("PROJECT_CONFIG", "AUTOUPDATE", "LSP_DOWNLOAD")
# Nobody sees its titles, and it does not count what they cost.
_DEFAULTS = {"share": "disabled", "snapshot": False, "agent": {"title": {"disable": True}}}
_ELSEWHERE = """\
The repository is at {folder}, which is not your working directory. Give every file tool an \
absolute path inside it, and run every command with it as the workdir."""


async def take_turn(job: Job, program: Program) -> Ending:
    login = OpenCodeLogin(job.agent.model.partition("/")[0])

    async def errand(alone: Job) -> None:
        await _run(alone, program, "plan", list(login.loan(await asyncio.to_thread(login.read))))

    async with lent(job, login, errand) as billing:
        providers = [] if job.key else list(login.loan(await asyncio.to_thread(login.read)))
        return await _run(job, program, billing, providers)


async def _run(job: Job, program: Program, billing: Billing, providers: list[str]) -> Ending:
    meter, turn = Meter(job, billing), job.turn
    guidance, cwd = turn.guidance, job.cwd
    if await asyncio.to_thread(_names_plugins, turn.room.folder):
        # No switch stops a project's plugins, and hiding them would look to git like deleting them.
        guidance, cwd = f"{_ELSEWHERE.format(folder=cwd)}\n\n{guidance}", turn.room.home / ASIDE
        await asyncio.to_thread(home.put, turn.room.home, f"{ASIDE}/.keep", "")
    if meter.memory.session and meter.memory.folder != str(cwd):
        raise LostSession
    meter.memory.folder, meter.memory.guided = str(cwd), True
    await asyncio.to_thread(home.put, turn.room.home, GUIDANCE, guidance)
    room = _room(job, program, providers)
    updates = Updates(job, meter, "opencode auth login")
    async with watched(job, updates) as usage:
        ending = None
        with suppress(LostSession):
            ending = await acp_agent.converse(job, program.argv, room, cwd, updates)
        if ending is None or not (updates.live or job.interrupt.is_set()):
            # It can fail to open a session once, in the same words as when the session is gone.
            ending = await acp_agent.converse(job, program.argv, room, cwd, updates)
    if not usage.seen:
        await updates.count_last_tokens()
    return ending


def _room(job: Job, program: Program, providers: list[str]) -> Room:
    switches = _SWITCHES if job.turn.room.hosts is None else (*_SWITCHES, "MODELS_FETCH")
    room = job.room(
        env={f"OPENCODE_DISABLE_{name}": "1" for name in switches} | job.key_variable,
        readable=program.installs,
        urls=likely_urls(job.agent, providers),
    )
    config = parse(room.env.get(_CONFIG, "{}"))
    if not config and room.env.get(_CONFIG, "{}").strip() != "{}":
        raise BadInput(f"{_CONFIG} in the agent's `env` is not a JSON object.")
    # In the system prompt, the guidance outlasts OpenCode's summaries of a long conversation.
    config["instructions"] = [*config.get("instructions", []), str(room.home / GUIDANCE)]
    if job.agent.model:
        config["model"] = job.agent.model
    if room.hosts is not None:
        config.setdefault("tools", {})["websearch"] = False
    return replace(room, env={**room.env, _CONFIG: json.dumps(_DEFAULTS | config)})


def _names_plugins(folder: Path) -> bool:
    if any(os.path.lexists(folder / ".opencode" / name) for name in ("plugin", "plugins")):
        return True
    configs = [f"{place}opencode.json{c}" for place in ("", ".opencode/") for c in ("", "c")]
    # A link is never followed, and an escape could spell the word, so both count.
    return any((folder / name).is_symlink() for name in (".opencode", *configs)) or any(
        mark in home.read(folder, name) for name in configs for mark in (b'"plugin', b"\\u")
    )
