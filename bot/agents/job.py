"""What an adapter is handed for one turn, and the one door through which it reports."""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from os.path import normpath
from pathlib import Path
from urllib.parse import urlsplit

from bot.agents.events import fingerprint
from bot.agents.turn import Doing, Remember, Report, Reporter, Said, Spent, Stumbled, Turn, Wrote
from bot.config.settings import Agent
from bot.runner.room import Room
from bot.runner.runner import Runner
from bot.secrets import MASK
from bot.wording import clipped

LONGEST_DOING = 200
SHORTEST_SECRET = 6
"""Anything shorter is a local server's placeholder, and masking it would garble ordinary words."""


class LostSession(Exception):
    """The harness no longer has the conversation that it was asked to resume."""


@dataclass(frozen=True)
class Job:
    runner: Runner
    agent: Agent
    turn: Turn
    reporter: Reporter
    interrupt: asyncio.Event
    key: str
    """Empty when the config gives it none."""
    secrets: set[str] = field(default_factory=set)
    """The key, and the tokens of a login that it was lent."""

    @property
    def key_variable(self) -> dict[str, str]:
        """The key under the name it has in the bot's own environment."""
        return {self.agent.key_env: self.key} if self.key else {}

    def masked(self, text: str) -> str:
        for secret in self.secrets:
            if len(secret) >= SHORTEST_SECRET:
                text = text.replace(secret, MASK)
        # JSON can carry half a surrogate pair, which SQLite and the chat platforms refuse.
        return text.encode(errors="replace").decode()

    async def report(self, report: Report) -> None:
        match report:
            case Doing(text) | Said(text) if not text.strip():
                return
            case Doing(text):
                report = Doing(clipped(" ".join(self.masked(text).split()), LONGEST_DOING))
            case Stumbled(text):
                line = " ".join(self.masked(text).split())
                # Long commands often differ only near the end.
                mark = fingerprint(line) if len(line) > LONGEST_DOING else ""
                report = Stumbled(clipped(line, LONGEST_DOING - len(mark)) + mark)
            case Said(text):
                report = Said(self.masked(text).strip())
            case Wrote(path):
                if not (inside := self.relative(path)):
                    return
                report = Wrote(self.masked(inside))
            case Spent(model=model):
                report = replace(report, model=self.masked(model))
            case Remember(memory):
                report = Remember(self.masked(memory))
        await self.reporter(report)

    def login_fix(self, login: str = "") -> str:
        if self.agent.key_env:
            return f"Check the key in {self.agent.key_env}, then restart Landdesk."
        if not login:
            return "Name the variable that holds its model key in the agent's `key_env`."
        return f"Run `{login}` as the user who runs Landdesk, or name a key in `key_env`."

    @property
    def cwd(self) -> Path:
        return self.runner.seen_as(self.turn.room.folder)

    def relative(self, path: str) -> str:
        """Empty outside the room's folder. Goes by spelling, so that no link is followed."""
        folder = self.turn.room.folder
        for root in (folder, folder.parent.resolve() / folder.name, self.cwd):
            whole = Path(normpath(root / path))
            if root in whole.parents:
                return str(whole.relative_to(root))
        return ""

    def room(
        self,
        *,
        env: Mapping[str, str],
        readable: Iterable[Path],
        urls: Iterable[str],
    ) -> Room:
        """The turn's room and what the harness needs. The config's `env` has the last word."""
        room = self.turn.room
        hosts = room.hosts
        if hosts is not None:
            named = (urlsplit(url).netloc.rpartition("@")[2] for url in urls)
            hosts = tuple(dict.fromkeys([*hosts, *filter(None, named)]))
        return replace(
            room,
            env={**room.env, **env, **self.agent.env},
            readable=(*room.readable, *readable),
            hosts=hosts,
        )
