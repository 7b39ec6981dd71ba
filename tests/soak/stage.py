"""Everything that a soak runs on: both platforms, the forge, the repository and the bot."""

import asyncio
import json
import os
import signal
import sys
from collections import Counter
from contextlib import suppress
from itertools import count

from tests.conformance.team import ROOT, Team
from tests.fakes.chat import eventually
from tests.soak.ledger import Ledger
from tests.soak.orphans import Orphans

PATIENCE = 180
"""Seconds. Only a failing soak waits this long."""


class Stuck(Exception):
    """The soak cannot go on."""


class Stage(Team):
    def __init__(self, chats, shop, folder, sandbox):
        self.shop, self.forge, self.folder, self.sandbox = shop, shop.forge, folder, sandbox
        self.slack, self.discord = chats
        self.problems = []
        self.done = Counter()
        self.full_disks = Counter()  # by life
        self.numbers = count(1)
        self.life = 0
        self.moment = lambda name: None
        """Told of each moment worth a kill, from any thread, before the bot can go on."""
        self.ledger, self.orphans = Ledger(self), Orphans(self)
        self.deleted = {chat: [] for chat in chats}
        self.git_lock = asyncio.Lock()
        self.clock, self.temporary = folder / "clock", folder / "tmp"
        self.temporary.mkdir()
        super().__init__(chats, shop.repo, folder)
        self.env = self.forge.env | {
            "TMPDIR": str(self.temporary),
            "FAKE_SILENCE": "5",
            "FAKE_CLOCK": str(self.clock),
        }

    async def launch(self):
        self.life += 1
        self.configure(
            top={"sandbox": self.sandbox, "agents": {"sh": self.ledger.agent(self.life)}},
            forge=self.forge.settings,
            fetch_seconds=1,
            look_seconds=2,
            checks={"test": "test -f README"},
        )
        self.discord.forget_nonces()
        self.process = await self.spawn()

    async def relaunch(self, how=signal.SIGKILL):
        if self.process.returncode is None:
            with suppress(ProcessLookupError):  # send_signal could reap it behind asyncio's back.
                os.kill(self.process.pid, how)
        await self.process.wait()
        if self.process.returncode not in (0, -how):
            self.problems.append(f"crashed: the bot ended with status {self.process.returncode}")
        for chat in self.chats:
            chat.drop()  # A silent socket never notices.
        await self.launch()

    async def until(self, look, what):
        try:
            await eventually(lambda: look() or self.process.returncode is not None, PATIENCE)
        except TimeoutError:
            raise Stuck(f"lost: {what}") from None
        if not (result := look()):
            raise Stuck(f"crashed: status {self.process.returncode}, waiting for {what}")
        return result

    async def up(self):
        await self.until(lambda: all(chat.connected for chat in self.chats), "a connection")

    def other(self, chat):
        return self.discord if chat is self.slack else self.slack

    def ever_said(self, chat, *words):
        """Deleted messages too."""
        everything = chat.seen + self.deleted[chat]
        return [seen for seen in everything if all(word in seen.text for word in words)]

    async def git(self, work, *arguments, **options):
        async with self.git_lock:
            return await asyncio.to_thread(work, *arguments, **options)

    async def shell(self, *words):
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, ROOT / "tests/conformance/launch.py", *words),
            *("--json", "--config", self.config),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
        )
        return json.loads((await process.communicate())[0])
