"""One project with its journal, a running bot on both platforms, and the echo app beside it."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.everywhere import history
from benchmarks.everywhere.project import clone_with
from benchmarks.everywhere.stopwatch import Discord, Slack
from benchmarks.timing import LANDDESK
from bot.config.file import load
from bot.desk.lookout import Lookout
from bot.journal.cache import Cache
from bot.journal.database import Journal
from bot.tasks.store import Tasks
from tests.conformance.team import ROOT, toml
from tests.fakes.chat import eventually

SAVE_SECONDS = 20
_SHARED = TemporaryDirectory()
_STREAMING = f"""cat > /dev/null; file=$(git grep -Il . | shuf -n 1); n=$(shuf -i 1-99 -n 1)
while n=$((n + 1)); do
  echo "Step $n: reading $file and running its tests"
  [ $((n % {SAVE_SECONDS * 2})) != 0 ] || echo "step $n" >> "$file"
  sleep 0.5
done"""
_AGENTS = {
    name: {"harness": "command", "command": ["sh", "-c", script]}
    for name, script in (("streaming", _STREAMING), ("quick", "cat > /dev/null"))
}


class Stage:
    def __init__(self, source, folder, branches, events, settings):
        self.repo, self.folder = clone_with(source, folder, branches), folder
        self.slack, self.discord, self.echo = Slack(), Discord(), Slack()
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "PYTHONPATH": str(ROOT)}
        self.env |= {"LANDDESK_HOME": str(folder / "state"), "ANTHROPIC_API_KEY": "dummy"}
        self.journal = Journal(folder / "state")
        self.tasks = Tasks(self.journal)
        self.config = folder / "team.toml"
        shop = {"repo": str(self.repo.path), "checks": {"test": "true"}}
        shop |= {f"{chat.name}_channel": chat.channel for chat in (self.slack, self.discord)}
        top = {"admins": [self.slack.ana, self.discord.ana], "agent": "quick", "settle_seconds": 0}
        self.config.write_text(
            toml(top | settings | {"agents": _AGENTS, "projects": {"shop": shop}})
        )
        project = load(self.config).projects["shop"]
        self.project = Lookout(project, self.journal, Cache(folder / "state"), False).id
        self.shell("evals")  # The first reading of the base would discard landings not on it.
        history.fill(self.journal, self.project, events, self.repo)
        # The rules take a minute to read 500 branches. Each stage hands on what it has read.
        cache, handed_on = folder / "state/cache.db", Path(_SHARED.name, "cache.db")
        with suppress(FileNotFoundError):
            shutil.copy(handed_on, cache)
        self.shell("desk")
        shutil.copy(cache, handed_on)

    def shell(self, *words):
        """Its milliseconds and its output. Raises unless the command was answered."""
        command, began = [LANDDESK, *words, "--config", self.config], perf_counter()
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, input="")
        taken = (perf_counter() - began) * 1000
        assert done.returncode == 0 and done.stdout, f"{words}: {done.stderr}"
        return taken, done.stdout

    async def stream(self, agents):
        """Brings the number of streaming agents up to this."""

        def streaming():
            return sum(task.doing.startswith("Step") for task in self.tasks.in_states("working"))

        for number in range(streaming(), agents):
            await self.slack.ask(f"start stream {number} --agent streaming", "Queued")
        await eventually(lambda: streaming() >= agents, 90)

    async def desk(self):
        """How many rows Slack is told of, and in how many milliseconds."""
        await self.replies_sent()
        answer = await self.slack.ask("desk", "Desk · shop")
        return sum(map(int, re.findall(r"\d+", answer.text.split("\n")[0]))), answer.answered

    async def replies_sent(self):
        """So that no answer waits behind the file of the one before."""
        waiting = "SELECT 1 FROM outbox WHERE state = 'waiting' AND reply"
        await eventually(lambda: not self.journal.run(waiting), 60)

    async def spawn(self, chats, *command):
        env = dict(self.env)
        for chat in chats:
            await chat.start()
            env |= chat.env
        with (self.folder / "log").open("a") as log:
            return await asyncio.create_subprocess_exec(
                sys.executable, *command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )


@asynccontextmanager
async def staged(source, branches, events=0, **settings):
    with TemporaryDirectory() as scratch:
        stage = Stage(source, Path(scratch), branches, events, settings)
        launch = (ROOT / "tests/conformance/launch.py", "run", "--config", stage.config)
        stage.bot = await stage.spawn([stage.slack, stage.discord], *launch)
        echo = await stage.spawn([stage.echo], "-m", "benchmarks.everywhere.echo")
        chats = stage.slack, stage.discord, stage.echo
        try:
            for chat in chats:
                await chat.connection()
            rows, _ = await stage.desk()
            assert rows >= 0.9 * branches, f"Only {rows} branches have moved in the last 14 days."
            yield stage
        finally:
            for process in (stage.bot, echo):
                process.terminate()
                await process.wait()
            for chat in chats:
                await chat.stop()
        log = (stage.folder / "log").read_text()
        assert "Traceback" not in log, log
