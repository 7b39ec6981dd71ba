"""One turn of a task's agent: records what it reports, and interrupts it when it must stop."""

import asyncio
import time
from asyncio import to_thread
from contextlib import aclosing, suppress
from dataclasses import replace

from bot.agents import harnesses
from bot.agents.turn import Doing, Ending, Remember, Report, Said, Spent, Stumbled, Turn, Wrote
from bot.crew.site import Site
from bot.errors import LanddeskError
from bot.journal import disk
from bot.live import saves
from bot.replays.ending import escapes_ceiling
from bot.runner.clone import PrivateClone
from bot.runner.snapshot import Snapshot
from bot.runner.workspace import Workspace
from bot.secrets import mask
from bot.tasks import budgets, prompts, spend
from bot.tasks.store import CALL, STUMBLED
from bot.tasks.task import Task
from bot.wording import clipped

_WATCH_SECONDS = 0.5
_GIT_FOLDERS = (".git", ".git/logs")
"""A commit saves no file but these."""
_MOST_SAID = 20_000
_MOST_PATHS = 2000


class Shift:
    def __init__(self, site: Site, task: Task, workspace: Workspace) -> None:
        self._site, self._tasks = site, site.tasks
        self._task, self._workspace = task, workspace
        self._agent = site.agent(task)
        self._interrupt = asyncio.Event()
        self._clocked_at = time.monotonic()

    async def work(self) -> Ending:
        turn = await to_thread(self._begin)
        self._clocked_at = time.monotonic()
        watchers = [asyncio.create_task(watch()) for watch in (self._watch, self._keep_importing)]
        try:
            ending = await harnesses.take_turn(
                self._site.runner, self._agent, turn, self._hear, self._interrupt
            )
        finally:
            self._interrupt.set()
            await asyncio.gather(*watchers)
        ending = replace(ending, text=mask(ending.text[-_MOST_SAID:]))
        await to_thread(self._end, ending)
        return ending

    def _begin(self) -> Turn:
        site, task = self._site, self._task
        prompt = prompts.prompt(task, harnesses.resumes(self._agent))
        self._tasks.log(task.id, "told", "\n\n".join(task.unheard) if task.turns else prompt)
        self._tasks.set(task.id, doing="Starting", turns=task.turns + 1)
        persona = site.config.personas.get(task.persona, "")
        room = self._workspace.room
        if task.part == "replay":  # An entry in `mounts` may take in what landed.
            repository = site.lookout.repository
            room = replace(room, hidden=(repository.folder, repository.git_dir))
        return Turn(
            prompt,
            prompts.guidance(task, persona, site.guidance_files(task)),
            task.memory,
            replace(room, hosts=site.project.hosts) if task.outside else room,
            budgets.dollars_for_a_turn(self._tasks, task, site.ceilings(task)),
        )

    def _end(self, ending: Ending) -> None:
        self._clock_in()
        if ending.kind == "finished":
            heard = len(self._task.conversation)
            self._tasks.set(self._task.id, delivered=heard, said=ending.text, interruptions=0)

    async def _hear(self, report: Report) -> None:
        await to_thread(self._record, report)
        if isinstance(report, Spent) and await to_thread(self._must_stop):
            self._interrupt.set()

    def _record(self, report: Report) -> None:
        id = self._task.id
        match report:
            case Remember(memory):
                self._tasks.set(id, memory=memory)
            case Doing(text):
                self._tasks.set(id, doing=clipped(" ".join(mask(text[:2000]).split()), 120))
                self._tasks.log(id, "did", text[:2000])
            case Stumbled(text):
                self._tasks.log(id, STUMBLED, text[:2000])
            case Said(text):
                self._tasks.log(id, "said", text[-_MOST_SAID:])
            case Wrote(path):
                self._tasks.update(
                    id,
                    lambda t: replace(t, wrote=(*dict.fromkeys((*t.wrote, path)),)[:_MOST_PATHS]),
                )
            case Spent():
                spend.record(self._tasks, id, report)

    async def _watch(self) -> None:
        while not await self._interrupted_within(_WATCH_SECONDS):
            with disk.unless_full():  # Or nothing could stop the agent once there is room again.
                await to_thread(self._clock_in)
                if await to_thread(self._must_stop):
                    self._interrupt.set()

    async def _keep_importing(self) -> None:
        """So that the forecast sees its work while it can still change course."""
        if not isinstance(self._workspace, PrivateClone) or self._task.part == "replay":
            while not await self._interrupted_within(self._site.project.look_seconds):
                await self._import()
        elif not await self._interrupted_within(_WATCH_SECONDS):
            async with asyncio.TaskGroup() as group:
                following = group.create_task(self._follow_saves(self._workspace))
                await self._interrupt.wait()
                following.cancel()

    async def _follow_saves(self, clone: PrivateClone) -> None:
        imported = self._task.head or self._task.start

        async def changed(snapshot: Snapshot) -> None:
            nonlocal imported
            # Commits come first, so that an edit is never missing from both.
            if snapshot.problem or snapshot.head != imported:
                await self._import()
                imported = snapshot.head
            await snapshots.keep(snapshot)
            self._site.lookout.edits.cue()

        seconds = self._site.project.look_seconds
        async with aclosing(await clone.snapshots()) as snapshots:
            await saves.follow(clone.room.folder, snapshots.take, changed, seconds, _GIT_FOLDERS)

    async def _import(self) -> None:
        with suppress(LanddeskError):  # The import at the end of the turn says why.
            head = await self._workspace.collect()
            await to_thread(self._tasks.set, self._task.id, head=head)

    async def _interrupted_within(self, seconds: float) -> bool:
        try:
            return await asyncio.wait_for(self._interrupt.wait(), seconds)
        except TimeoutError:
            return False

    def _clock_in(self) -> None:
        before, self._clocked_at = self._clocked_at, time.monotonic()
        passed = self._clocked_at - before
        self._tasks.update(self._task.id, lambda t: replace(t, seconds=t.seconds + passed))

    def _must_stop(self) -> bool:
        task = self._tasks.get(self._task.id)
        ceilings = self._site.ceilings(task)
        for ceiling in ceilings:
            if ceiling.near and not ceiling.reached:
                once = f"near {ceiling.key} {ceiling.limit}"
                text = f"{ceiling.text} used. It stops at the limit, unless an admin extends it."
                self._tasks.announce(
                    task, text, CALL, once, by_any_task=ceiling.daily or ceiling.shared
                )
        # A harness that keeps its conversation hears a message now; another, after this turn.
        has_news = len(task.conversation) > len(self._task.conversation)
        can_resume = bool(task.memory) and harnesses.resumes(self._agent)
        out_of_budget = any(ceiling.reached for ceiling in ceilings) or escapes_ceiling(task)
        return task.state != "working" or out_of_budget or (has_news and can_resume)
