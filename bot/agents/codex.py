"""Codex, as `codex exec` with a stream of JSON events."""

import asyncio
import json
import shlex
from contextlib import suppress

from bot.agents import home, process
from bot.agents.codex_rollouts import Rollouts
from bot.agents.events import Json, failure, parse, stumbled
from bot.agents.job import Job, LostSession
from bot.agents.lending import lent
from bot.agents.logins import CodexLogin
from bot.agents.meter import Meter
from bot.agents.programs import Program
from bot.agents.providers import CHATGPT, OPENAI
from bot.agents.turn import Billing, Doing, Ending, Said, Stumbled, Wrote

KEY = "CODEX_API_KEY"
BASE_URL = "OPENAI_BASE_URL"


async def take_turn(job: Job, program: Program) -> Ending:
    async with lent(job, CodexLogin(), lambda alone: _run(alone, program, "plan")) as billing:
        if billing == "unknown" and BASE_URL not in job.agent.env:
            return Ending("failed", f"Codex is not logged in. {job.login_fix('codex login')}")
        return await _run(job, program, billing)


async def _run(job: Job, program: Program, billing: Billing) -> Ending:
    meter = Meter(job, billing)
    session = meter.memory.session
    rollouts = await Rollouts.open(job, meter)
    events = _Events(job, meter, rollouts)
    await asyncio.to_thread(
        home.put, job.turn.room.home, ".codex/config.toml", _config(job, billing)
    )
    room = job.room(
        env={KEY: job.key} if job.key else {},
        readable=program.installs,
        urls=[job.agent.env.get(BASE_URL, CHATGPT if billing == "plan" else OPENAI)],
    )
    # Its own sandbox cannot commit, and the room already contains it.
    argv = [*program.argv, "exec", "--json", "--skip-git-repo-check", "-s", "danger-full-access"]
    argv += ["resume", "--", session, "-"] if session else ["-"]
    async with rollouts.followed():
        ended = await process.run(job, argv, room, job.turn.prompt, events.read)
    if session and not events.began and "thread/resume" in ended.errors:
        raise LostSession
    return events.ending() or ended.crash("Codex")


def _config(job: Job, billing: Billing) -> str:
    settings: dict[str, object] = {
        "approval_policy": "never",
        "developer_instructions": job.turn.guidance,
        # The guidance has the base commit's AGENTS.md; the working copy's is the agent's to edit.
        "project_doc_max_bytes": 0,
        # A login shell would reset the PATH of the user's toolchains.
        "allow_login_shell": False,
        "shell_environment_policy.exclude": [KEY],
        "cli_auth_credentials_store": "file",
        "analytics.enabled": False,
        "features.plugins": False,
        # Apps are the account's connectors, which may include a forge.
        "features.apps": False,
    }
    if job.agent.model:
        settings["model"] = job.agent.model
    if job.turn.room.hosts is not None:
        settings["web_search"] = "disabled"
    if url := job.agent.env.get(BASE_URL):
        provider: dict[str, object] = {"name": "Landdesk", "base_url": url, "wire_api": "responses"}
        provider |= {"env_key": KEY} if job.key else {"requires_openai_auth": billing != "unknown"}
        settings["model_provider"] = "landdesk"
        settings |= {f"model_providers.landdesk.{name}": value for name, value in provider.items()}
    lines = (f"{name} = {json.dumps(v, ensure_ascii=False)}\n" for name, v in settings.items())
    # JSON's values are TOML's too, but for this one control character.
    return "".join(lines).replace("\x7f", "\\u007f")


class _Events:
    def __init__(self, job: Job, meter: Meter, rollouts: Rollouts) -> None:
        self._job, self._meter, self._rollouts = job, meter, rollouts
        self.began = self._completed = False
        self._said = self._error = ""

    async def read(self, line: str) -> None:
        match parse(line):
            case {"type": "thread.started", "thread_id": str(thread)}:
                self.began = True
                await self._meter.remember(thread)
            case {"type": "item.started", "item": {"command": str(command)}}:
                await self._job.report(Doing(f"Running {_unwrapped(command)}"))
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                self._said = text
                await self._job.report(Said(text))
            case {
                "type": "item.completed",
                "item": {"changes": list(files), "status": "completed"},
            }:
                for path in (str(one.get("path", "")) for one in files if isinstance(one, dict)):
                    await self._job.report(Doing(f"Editing {self._job.relative(path) or path}"))
                    await self._job.report(Wrote(path))
            case {"type": "item.completed", "item": {"status": "failed"} as item}:
                await self._job.report(self._stumble(item))
            case {"type": "error", "message": str(message)}:
                await self._job.report(Doing(message))
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                self._error = message
            case {"type": "turn.completed", **rest}:
                self._completed = True
                self._rollouts.closing_usage = rest.get("usage")

    def _stumble(self, item: Json) -> Stumbled:
        match item:
            case {"command": str(command)}:
                return Stumbled(f"Running {_unwrapped(command)}")
            case {"changes": [{"path": str(path)}, *_] as changes}:
                return stumbled(f"Editing {self._job.relative(path) or path}", changes)
        return stumbled(f"Using {item.get('tool') or item.get('type')}", item.get("arguments"))

    def ending(self) -> Ending | None:
        if self._completed:
            return Ending("finished", self._said)
        if "usage limit" in self._error:
            return Ending("plan-limit", self._error, self._rollouts.resets_at)
        if self._error:
            return failure("Codex", self._error, self._job.login_fix("codex login"))
        return None


def _unwrapped(command: str) -> str:
    with suppress(ValueError):
        match shlex.split(command):
            case [_, "-c" | "-lc", script]:
                return script
    return command
