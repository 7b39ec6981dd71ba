"""One soak from start to end."""

import asyncio
import shutil
import signal
import time
from collections import Counter
from random import Random

from tests.fakes.chat import eventually
from tests.fakes.discord import FakeDiscord
from tests.fakes.github import FakeGitHub
from tests.fakes.slack import FakeSlack
from tests.hosted import Project
from tests.repos import Repo
from tests.soak import oracle, steady
from tests.soak.faults import Faults
from tests.soak.kills import MOMENTS, Killer
from tests.soak.people import People
from tests.soak.stage import PATIENCE, Stage, Stuck
from tests.soak.traffic import Traffic
from tests.soak.weather import Weather

_KILLS_PER_ROUND = 100


class Soak:
    def __init__(self, stage, options):
        self.stage, self.options = stage, options
        self.dice = Random(options.seed)
        self.people = People(stage)
        self.traffic = Traffic(self.people, options.seed)
        self.killer = Killer(stage, Random(options.seed))
        self.faults = Faults(stage, self.people, Weather(stage, Random(options.seed)), self.dice)
        self.happened, self.medians = Counter(), {}
        self.began = time.monotonic()

    def plan(self):
        """Every fault once for each hundred kills. Those that need rest come in one stretch."""
        steps = [[MOMENTS[number % len(MOMENTS)]] for number in range(self.options.kills)]
        for _ in range(max(self.options.kills // _KILLS_PER_ROUND, 1)):
            at_rest = self.faults.at_rest()
            self.dice.shuffle(at_rest)
            steps += [at_rest, *([fault] for fault in self.faults.amid_traffic())]
        self.dice.shuffle(steps)
        only = self.options.only
        steps = [step for stretch in steps for step in stretch]
        return [s for s in steps if s in MOMENTS or not only or s.__name__ in only]

    async def run(self):
        stage = self.stage
        (somebody_elses := stage.temporary / "landdesk-0123456789-other").mkdir()
        try:
            async with asyncio.TaskGroup() as group:
                helpers = [group.create_task(stage.orphans.watch()), *self.traffic.begin(group)]
                await stage.launch()
                await self.faults.happen(self._first_look)
                for step in self.plan():
                    await self._take(step)
                await self._wind_down()
                stage.problems += oracle.leftovers(stage, somebody_elses)
                for helper in helpers:
                    helper.cancel()
        except* Stuck as stuck:
            stage.problems += map(str, stuck.exceptions)
        asked = self.people.asked
        stage.problems += oracle.messages(stage, asked)
        stage.problems += (*oracle.repeats(stage), *oracle.agents(stage, asked))
        stage.problems += (*oracle.pull_requests(stage), *oracle.tracebacks(stage))

    async def _first_look(self):
        """Later findings each get their own message."""
        await self.people.cards(await self.people.push_a_flaw())

    async def _take(self, step):
        name = getattr(step, "__name__", step)
        if self.options.verbose:
            print(f"{time.monotonic() - self.began:6.1f} {name}", flush=True)
        if step in self.faults.at_rest():
            await self.traffic.rest()
        else:
            self.traffic.flow()
        if step in MOMENTS:
            await self.killer.kill(step)
        else:
            await self.faults.happen(step)
            self.happened[name.replace("_", " ")] += 1

    async def _wind_down(self):
        stage = self.stage
        await stage.up()
        if self.options.steady:
            self.traffic.flow()
            self.medians = await steady.quarters(stage, self.options.steady)
            stage.problems += steady.growth(self.medians)
        await self.traffic.rest()
        await self.faults.happen(self._first_look)  # A wrong notice would come before this one.
        findings = (await stage.shell("findings", "--all"))["findings"]
        stage.problems += oracle.verdicts(findings, self.people.asked)
        await stage.stop()
        await eventually(stage.orphans.are_gone, PATIENCE)  # Each is reported, then ended.


async def soak(folder, options):
    chats = [FakeSlack(), FakeDiscord()]
    for chat in chats:
        await chat.start()
    with FakeGitHub(folder) as forge:
        shop = Project(forge, Repo.create(folder / "shop"), folder)
        stage = Stage(chats, shop, folder, "auto" if shutil.which("bwrap") else "off")
        whole = Soak(stage, options)
        async with await stage.ledger.open():
            try:
                await whole.run()
            finally:
                await stage.stop(signal.SIGKILL)
                stage.orphans.end_all()
                for chat in chats:
                    await chat.stop()
    return whole
