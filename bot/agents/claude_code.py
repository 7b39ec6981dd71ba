"""Claude Code, as `claude -p` with a stream of JSON events."""

import asyncio
import math
from dataclasses import replace

from bot.agents import home, process
from bot.agents.claude_events import ClaudeEvents
from bot.agents.job import Job
from bot.agents.lending import lent
from bot.agents.logins import ClaudeLogin
from bot.agents.meter import Meter
from bot.agents.programs import Program
from bot.agents.providers import ANTHROPIC
from bot.agents.turn import Billing, Ending

GUIDANCE = ".landdesk/guidance.md"
"""A file, as one argument holds at most 128 KiB and shows in `ps`."""
PLAN_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN"

_FLAGS = (
    *("-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages"),
    *("--permission-mode", "acceptEdits", "--permission-prompts", "none"),
    *("--allowedTools", "Bash,Read,Edit,Write,WebFetch,WebSearch"),
    # The repository's settings could run hooks and servers, or send the key elsewhere.
    *("--setting-sources", "user", "--strict-mcp-config"),
)
_BEYOND_THE_TASK = ("RemoteTrigger", "CronCreate", "ScheduleWakeup", "EnterWorktree")
_ENV = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
    # Its own ten retries would spend minutes on a bad key.
    "CLAUDE_CODE_MAX_RETRIES": "5",
}


async def take_turn(job: Job, program: Program) -> Ending:
    login = ClaudeLogin()
    if not job.key and not login.loan(await asyncio.to_thread(login.read)):
        job = replace(job, key=await asyncio.to_thread(login.console_key))
        job.secrets.add(job.key)
    async with lent(job, login, lambda alone: _run(alone, program, "plan")) as billing:
        return await _run(job, program, "plan" if _key_name(job) == PLAN_TOKEN else billing)


async def _run(job: Job, program: Program, billing: Billing) -> Ending:
    meter = Meter(job, billing)
    events = ClaudeEvents(job, meter)
    await asyncio.to_thread(home.put, job.turn.room.home, GUIDANCE, job.turn.guidance)
    room = job.room(
        env={**_ENV, _key_name(job): job.key} if job.key else _ENV,
        readable=program.installs,
        urls=[job.agent.env.get("ANTHROPIC_BASE_URL", ANTHROPIC)],
    )
    argv = [*program.argv, *_arguments(job, meter.memory.session)]
    ended = await process.run(job, argv, room, job.turn.prompt, events.read)
    return events.ending() or ended.crash("Claude Code")


def _arguments(job: Job, session: str) -> list[str]:
    turn = job.turn
    # Searching happens at the model's end, where the room's list of hosts cannot stop it.
    denied = _BEYOND_THE_TASK if turn.room.hosts is None else (*_BEYOND_THE_TASK, "WebSearch")
    arguments = [*_FLAGS, "--disallowedTools", ",".join(denied)]
    if turn.guidance:
        arguments += ["--append-system-prompt-file", str(turn.room.home / GUIDANCE)]
    if job.agent.model:
        arguments += ["--model", job.agent.model]
    if math.isfinite(turn.dollars_left):
        arguments += ["--max-budget-usd", f"{max(turn.dollars_left, 0.0001):.4f}"]
    if session:
        arguments += [f"--resume={session}"]
    return arguments


def _key_name(job: Job) -> str:
    if job.key.startswith("sk-ant-oat"):
        return PLAN_TOKEN
    if job.agent.key_env in (PLAN_TOKEN, "ANTHROPIC_AUTH_TOKEN"):
        return job.agent.key_env
    return "ANTHROPIC_API_KEY"
