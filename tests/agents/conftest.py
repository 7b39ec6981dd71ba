import asyncio
import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from bot.agents.harnesses import take_turn
from bot.agents.turn import Ending, Remember, Spent, Turn
from bot.config.settings import Agent
from bot.runner.room import Room
from bot.runner.runner import CannotStart, Runner
from tests.agents.installed import KEY, KEY_ENV, agent_settings
from tests.fakes.model import ModelServer
from tests.runner.needs import lacking

HERE = Path(__file__).parent


@dataclass
class Taken:
    ending: Ending
    reports: list

    def of(self, kind):
        return [report for report in self.reports if isinstance(report, kind)]


class Bench:
    """One agent in one room, taking turn after turn as a task would."""

    def __init__(self, tmp_path, folder, model, monkeypatch):
        self.model, self._monkeypatch = model, monkeypatch
        self.room = Room(folder, tmp_path / "rooms/home", hosts=(model.host,))
        self.runner = Runner("auto", tmp_path / "state")
        try:
            self.contained = bool(self.runner.containment())
        except CannotStart:
            self.contained, self.runner = False, Runner("off", tmp_path / "state")
        self.agent, self.memory, self.spent = None, "", []
        self.interrupt = asyncio.Event()
        monkeypatch.setenv(KEY_ENV, KEY)

    def use(self, name, **changes):
        if name == "command":
            command = (sys.executable, str(HERE / "scripted_command.py"))
            table = {"harness": name, "command": command, "key_env": KEY_ENV}
            table["env"] = {"MODEL_BASE_URL": self.model.url}
        else:
            table, _ = agent_settings(name, self.model)
        if name not in ("command", "builtin"):
            self.needs_sandbox()
        self.name, self.agent = name, Agent(**table | changes)
        return self

    def needs_sandbox(self):
        if not self.contained:
            lacking("there is no sandbox")

    def set_env(self, **variables):
        self.agent = replace(self.agent, env={**self.agent.env, **variables})

    async def turn(self, *steps, prompt="Fix the rounding.", guidance="", dollars=10):
        self.model.script(*steps)
        self.interrupt.clear()
        reports = []

        async def report(one):
            reports.append(one)
            if isinstance(one, Remember):
                self.memory = one.memory
            if isinstance(one, Spent):
                self.spent.append(one)

        turn = Turn(prompt, guidance, self.memory, self.room, dollars)
        return Taken(
            await take_turn(self.runner, self.agent, turn, report, self.interrupt), reports
        )

    async def hanging(self, *steps, **more):
        """A turn that is under way, once the script has reached its Hang."""
        self.model.hanging.clear()
        turn = asyncio.create_task(self.turn(*steps, **more))
        await until(lambda: self.model.hanging.is_set() or turn.done())
        assert not turn.done(), turn.result()
        return turn

    @property
    def totals(self):
        """Input, output and dollars, over every turn so far."""
        priced = [one.dollars for one in self.spent if one.dollars is not None]
        return (
            sum(one.input_tokens for one in self.spent),
            sum(one.output_tokens for one in self.spent),
            round(sum(priced), 6) if priced else None,
        )


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.02)


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
def bench(tmp_path, repo, model, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "CLAUDE_", "CODEX_", "OPENAI_", "OPENCODE_")):
            monkeypatch.delenv(name)
    return Bench(tmp_path, repo.path, model, monkeypatch)
