"""Tries an agent in an empty room: for nothing, or with one real request."""

import asyncio
import json
import re
from dataclasses import dataclass, replace

from bot.agents import harnesses, home
from bot.agents.logins import Login
from bot.agents.turn import Ending, Report, Spent, Turn
from bot.config.settings import Agent
from bot.errors import LanddeskError
from bot.runner.room import Room
from bot.runner.runner import Runner
from bot.wording import clipped

DOLLARS = 0.5
_PROMPT = "Reply with OK, and use no tools."
_LOGIN_QUESTIONS = {
    "claude-code": ("auth", "status"),
    "codex": ("login", "status"),
    "acp": ("auth", "list"),
}


@dataclass(frozen=True)
class Trial:
    ending: Ending
    dollars: float | None
    """None when unpriced."""


def can_be_asked(agent: Agent) -> bool:
    """Other programs have no known way to start without going to work."""
    is_opencode = harnesses.harness_of(agent) is harnesses.OPENCODE
    return is_opencode or agent.harness in ("claude-code", "codex")


async def start_offline(runner: Runner, agent: Agent, login: Login | None, room: Room) -> None:
    """Raises unless it starts, and finds the login. That is lent as it is, and never renewed."""
    program = harnesses.program_of(agent)
    if login:
        home.put(room.home, login.name, json.dumps(login.loan(login.read())))
    argv = [word for word in program.argv if word != "acp"]
    argv += _LOGIN_QUESTIONS[agent.harness] if login else ["--version"]
    env = {"OPENCODE_DISABLE_MODELS_FETCH": "1", **agent.env}
    room = replace(room, env=env, readable=(*room.readable, *program.installs), hosts=())
    async with runner.start(argv, room) as running:
        running.stdin.close()
        streams = await asyncio.gather(running.stdout.read(), running.stderr.read())
        status = await running.wait()
    said = " ".join(
        re.sub(rb"\x1b\[[0-9;]*m", b"", b" ".join(streams)).decode("ascii", "ignore").split()
    )
    if status or re.search(r"\b0 credentials", said):
        what = "finds no login" if login and status < 2 else "does not start"
        raise LanddeskError(f"In the sandbox it {what}: {clipped(said.replace('. ', '; '), 300)}")


async def send_one_line(runner: Runner, agent: Agent, room: Room) -> Trial:
    spent: list[float | None] = []

    async def note(report: Report) -> None:
        if isinstance(report, Spent):
            spent.append(report.dollars)

    turn = Turn(_PROMPT, "", "", room, DOLLARS)
    ending = await harnesses.take_turn(runner, agent, turn, note, asyncio.Event())
    is_priced = bool(spent) and None not in spent
    return Trial(ending, sum(filter(None, spent)) if is_priced else None)
