"""A team, its repository and a real bot process."""

import asyncio
import json
import os
import signal
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from tests.fakes.chat import eventually
from tests.repos import INJECTION, numbered

ROOT = Path(__file__).parents[2]
QUICK = {"settle_seconds": 0, "look_seconds": 0.7, "fetch_seconds": 0, "digest": "off"}


def toml(values):
    def spelled(value):
        if isinstance(value, dict):
            return "{" + ", ".join(f"{k} = {spelled(v)}" for k, v in value.items()) + "}"
        return json.dumps(value)

    return "".join(f"{key} = {spelled(value)}\n" for key, value in values.items())


class Team:
    """Ana is an admin, Ben is a member through a group, and Cy is only in the channel."""

    def __init__(self, chats, repo, folder):
        self.chats, self.chat, self.repo = chats, chats[0], repo
        self.config, self.log = folder / "team.toml", folder / "bot.log"
        self.log.touch()
        self.env = {}
        self.process = None
        self.configure()

    def configure(self, others=None, people=None, top=None, **settings):
        platforms = [chat for chat in self.chats if chat.name != "terminal"]
        shop = {"repo": str(self.repo.path)} | {f"{c.name}_channel": c.channel for c in platforms}
        roles = {"admins": [c.ana for c in platforms], "members": [c.group for c in platforms]}
        top = roles | (top or {})
        projects = {"shop": shop | settings} | (others or {})
        self.config.write_text(toml(QUICK | top | {"projects": projects, "people": people or {}}))

    async def spawn(self):
        env = os.environ | {"PYTHONPATH": str(ROOT)}
        for chat in self.chats:
            env |= chat.env
        with self.log.open("a") as log:
            screen = self.chat.fresh_screen() if self.chat.name == "terminal" else None
            return await asyncio.create_subprocess_exec(
                *(sys.executable, ROOT / "tests/conformance/launch.py", "run"),
                *("--config", self.config),
                env=env | self.env,
                stdin=screen or asyncio.subprocess.DEVNULL,
                stdout=screen or log,
                stderr=log,
            )

    async def start(self):
        self.process = await self.spawn()
        for chat in self.chats:
            await chat.connection()

    async def stop(self, how=signal.SIGTERM):
        if self.process and self.process.returncode is None:
            self.process.send_signal(how)
            return await self.process.wait()
        return None

    async def restart(self):
        await self.stop()
        await self.start()

    def said(self, *words, chat=None):
        return [seen for seen in (chat or self.chat).seen if all(w in seen.text for w in words)]

    async def hears(self, *words, chat=None):
        try:
            return (await eventually(lambda: self.said(*words, chat=chat)))[-1]
        except TimeoutError:
            heard = "\n\n".join(seen.text for seen in (chat or self.chat).seen)
            raise AssertionError(f"No {words} in:\n{heard}\n{self.log.read_text()}") from None

    async def shows(self, message, words):
        assert await self.hears(message.text.split("\n")[0], words) is not None
        assert words in message.text

    def query(self, sql):
        file = Path(os.environ["LANDDESK_HOME"], "journal.db")
        with closing(sqlite3.connect(file)) as journal:
            return journal.execute(sql).fetchall()

    async def quiet(self):
        """Waits until all that was heard is answered, and all that was queued is sent."""
        busy = "SELECT 1 FROM outbox WHERE state = 'waiting' UNION SELECT 1 FROM inbox WHERE "
        await eventually(lambda: not self.query(busy + "waiting IS NOT NULL"))

    async def after_a_pass(self):
        """Gives a wrong notice every chance, by waiting for a later, right one."""
        name = f"probe{len(self.chat.seen)}"
        self.repo.branch(name, {f"{name}.py": INJECTION.replace("find", name)})
        await self.hears(f"{name}.py:2")
        await self.quiet()

    def make_conflict(self):
        self.repo.branch("csv-export", {"cart.py": numbered(l3="csv")})
        self.repo.branch("new-checkout", {"cart.py": numbered(l3="checkout")}, author="Ben")

    def make_injection(self):
        self.repo.branch("search", {"db.py": INJECTION})

    async def with_finding(self):
        self.make_injection()
        await self.start()
        finding = await self.hears("F1 · SQL injection")
        await self.quiet()
        return finding
