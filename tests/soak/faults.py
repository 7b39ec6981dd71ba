"""Every fault but the kills, each with what a team would expect after it."""

import asyncio
import resource
import signal
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass

import psutil

from tests.repos import HOUR
from tests.soak.stage import PATIENCE, Stuck
from tests.soak.weather import SPOILS

_MOST_REQUESTS_A_SECOND = 15
_MOST_REQUESTS_AT_FIRST = 50


@dataclass
class Faults:
    stage: object
    people: object
    weather: object
    dice: object

    def amid_traffic(self):
        return [
            *(self.dropped_sockets, self.silent_sockets, self.redelivery, self.storm),
            *(self.full_disk, self.revoked_slack_token, self.revoked_discord_token),
            self.silent_remote,
        ]

    def at_rest(self):
        """These would spoil the people's stories, so each tells its own."""
        return [
            *(self.deleted_message, self.deleted_and_archived_threads, self.rewritten_branch),
            *(self.deleted_channels, self.moved_repository, self.clock_jump),
            self.verdicts_while_down,
        ]

    async def happen(self, fault):
        await self.stage.up()
        try:
            await asyncio.wait_for(fault(), PATIENCE)
        except TimeoutError:
            raise Stuck(f"lost: in {fault.__name__}, {'; '.join(self.people.waiting)}") from None

    async def dropped_sockets(self):
        for chat in self.stage.chats:
            chat.drop()
            chat.drop_next_post_reply()
        await self.stage.up()

    async def silent_sockets(self):
        for chat in self.stage.chats:
            chat.go_silent()
        await self.stage.up()

    async def redelivery(self):
        for chat in self.stage.chats:
            job = await self.people.start(chat)
            await chat.redeliver()
            await self.people.wait(lambda job=job: self.stage.ledger.branches.get(job), job)

    async def storm(self):
        spoiled, before = self.weather.spoiled, self.weather.spoiled.copy()
        kinds = [(server, spoil) for server in ("slack", "discord", "github") for spoil in SPOILS]
        self.weather.stormy = True
        while not all(spoiled[kind] > before[kind] for kind in kinds):
            await self.people.types(self.dice.choice(self.stage.chats), "desk")
            await asyncio.sleep(0.5)
        self.weather.stormy = False

    async def full_disk(self):
        """No write succeeds: not to the journal, the log, the temporary folder or by its git."""
        stage, bot = self.stage, psutil.Process(self.stage.process.pid)
        limits = bot.rlimit(resource.RLIMIT_FSIZE)
        stage.full_disks[stage.life] += 1
        bot.rlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
        asking = (self.people.types(chat, "help") for chat in stage.chats)
        self._expect(not any(await asyncio.gather(*asking)), "lost: acknowledged on a full disk")
        bot.rlimit(resource.RLIMIT_FSIZE, limits)
        await self.people.cards(await self.people.push_a_flaw())

    async def silent_remote(self):
        """The bot is killed while a fetch hangs."""
        stage, mark = self.stage, self.stage.folder / f"hung{next(self.stage.numbers)}"
        setting = "remote.origin.uploadpack"
        await stage.git(stage.repo.git, "config", setting, f"touch {mark}; sleep 3000 #")
        await self.people.wait(mark.exists, "a fetch")
        await stage.git(stage.repo.git, "config", "--unset", setting)
        await stage.relaunch()

    async def revoked_slack_token(self):
        await self._revoked(self.stage.slack, "token_revoked", "token_revoked")

    async def revoked_discord_token(self):
        await self._revoked(self.stage.discord, "rejected DISCORD_BOT_TOKEN", "Discord is off")

    async def verdicts_while_down(self):
        stage, people = self.stage, self.people
        name = await people.push_a_flaw()
        cards, chats = await people.cards(name), self.dice.sample(stage.chats, 2)
        for chat, verdict, route in (chats[0], "real", "reaction"), (chats[1], "not-real", "reply"):
            await stage.stop()
            await asyncio.gather(people.rule(name, cards, chat, verdict, route), stage.launch())

    async def deleted_message(self):
        chat, name = self.dice.choice(self.stage.chats), await self.people.push_a_flaw()
        cards = await self.people.cards(name)
        await self.people.rule(name, cards, chat, "real", "reaction")
        self.stage.deleted[chat].append(cards[chat])
        await chat.delete(cards[chat])
        await self.people.rule(name, cards, chat, "not-real", "command")

    async def deleted_and_archived_threads(self):
        stage = self.stage

        async def task_whose_thread(chat, fate):
            job = await self.people.start(chat, held=True)
            progress = await self._said(chat, f"Task {job} · ")
            if chat is stage.discord:
                thread = await self.people.wait(lambda: chat.thread_of(progress), f"{job}'s thread")
                thread.archived = True
            if fate == "is deleted":
                stage.deleted[chat].append(progress)
                await chat.delete_thread(progress)
            finished = await self.people.finish(chat, job)
            expected = "" if fate == "is deleted" else progress.id
            self._expect(finished.thread == expected, f"misplaced: {job}, whose thread {fate}")

        await asyncio.gather(
            *(task_whose_thread(chat, "is deleted") for chat in stage.chats),
            task_whose_thread(stage.discord, "is archived"),
        )

    async def rewritten_branch(self):
        """Force-pushed, then deleted."""
        stage, name = self.stage, await self.people.push_a_flaw()
        cards = await self.people.cards(name)
        await self.people.rule(name, cards, stage.slack, "real", "button")
        git, file = stage.shop.colleague.git, f"{name}.py"
        moved = "\n" + await stage.git(git, "show", f"{name}:{file}") + "\n"
        await stage.git(git, "branch", "-qD", name)
        await stage.git(stage.shop.colleague.branch, name, {file: moved}, ago=0)
        await stage.git(git, "push", "-qf", "origin", name)
        for chat, card in cards.items():
            edited = await self._said(chat, f"{file}:3 · ", "Real · Ana")
            self._expect(edited is card, f"doubled: the finding in {name}, after a force-push")
        await self.people.delete_branch(name)
        for chat in stage.chats:
            await self._said(chat, f"{file}:3 · ", "Closed")

    async def deleted_channels(self):
        stage, people = self.stage, self.people
        for chat, cause in (stage.slack, "channel_not_found"), (stage.discord, "no such channel"):
            chat.replace_channel()
            async with self._outage(chat, cause, cause):
                name = await people.push_a_flaw()
                await people.card(stage.other(chat), name)
            await self._said(chat, f"{name}.py:2")

    async def moved_repository(self):
        stage, people = self.stage, self.people
        name = await people.push_a_flaw()
        cards, tasks = await people.cards(name), await self._tasks()
        old = stage.repo.path
        new = old.rename(old.with_name(f"moved{next(stage.numbers)}"))
        for chat in stage.chats:
            await self._said(chat, f"{old} is not a folder")
        await stage.relaunch()
        await people.rule(name, cards, stage.discord, "real", "command")
        for chat in stage.chats:
            told = stage.said(f"{old} is not a folder", "needs attention", chat=chat)
            self._expect(len(told) == 1, f"doubled: the moved repository, on {chat.name}")
        stage.repo.path = new
        await stage.relaunch(signal.SIGTERM)
        await people.rule(name, cards, stage.slack, "not-real", "reaction")
        await people.cards(await people.push_a_flaw())
        self._expect(tasks <= await self._tasks(), "lost: tasks, when the repository moved")

    async def clock_jump(self):
        """Eight hours ahead of the platforms, and back, while an agent works."""
        stage, people = self.stage, self.people
        job = await people.start(stage.slack, held=True)
        await people.wait(lambda: stage.ledger.working[job], f"the agent of {job}")
        await self._shift_clock(8 * HOUR)
        for chat in stage.chats:
            chat.drop_next_post_reply()
        name = await people.push_a_flaw()
        cards = await people.cards(name)
        await people.rule(name, cards, stage.slack, "real", "button")
        await self._shift_clock(-8 * HOUR)
        await people.rule(name, cards, stage.discord, "not-real", "button")
        await people.finish(stage.slack, job)
        for _ in range(2):  # The first may be found by a look that was under way.
            await people.cards(await people.push_a_flaw())

    async def _shift_clock(self, seconds):
        draft = self.stage.clock.with_suffix(".new")
        draft.write_text(str(seconds))
        draft.replace(self.stage.clock)
        await self.people.wait(lambda: not self.stage.clock.exists(), "the clock's jump")

    async def _revoked(self, chat, in_status, in_log):
        async with self._outage(chat, in_status, in_log):
            chat.revoke_token()
            name = await self.people.push_a_flaw()
            await self.people.card(self.stage.other(chat), name)
        await self.people.card(chat, name)

    @asynccontextmanager
    async def _outage(self, chat, in_status, in_log):
        """Said once in the log and in `status`, with no hot loop. Ends with the mending."""
        stage, other = self.stage, self.stage.other(chat)
        logged, told = stage.log.read_text().count(in_log), len(stage.said(in_status, chat=other))
        began, requests = time.monotonic(), self.weather.requests[chat.name]
        yield
        self.people.waiting.append(status := f"{in_status} in status")
        while len(stage.said(in_status, chat=other)) == told:
            await self.people.insist(other, "status")
            await asyncio.sleep(1)
        self.people.waiting.remove(status)
        await asyncio.sleep(2)  # Time to say it again, or to spin.
        lines = stage.log.read_text().count(in_log) - logged
        self._expect(lines == 1, f"noisy: {in_log} is in the log {lines} times")
        requests = self.weather.requests[chat.name] - requests
        most = _MOST_REQUESTS_AT_FIRST + _MOST_REQUESTS_A_SECOND * (time.monotonic() - began)
        self._expect(requests < most, f"noisy: {requests} requests after {in_log}")
        await stage.relaunch(signal.SIGTERM)

    async def _said(self, chat, *words):
        def found():
            return [
                one for one in self.stage.said(*words, chat=chat) if one.channel == chat.channel
            ]

        return (await self.people.wait(found, f"{' and '.join(words)} on {chat.name}"))[0]

    async def _tasks(self):
        return {task["task"] for task in (await self.stage.shell("queue", "--all"))["tasks"]}

    def _expect(self, holds, problem):
        if not holds:
            self.stage.problems.append(problem)
