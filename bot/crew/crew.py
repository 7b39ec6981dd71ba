"""Compares the tasks, check runs and errands that are wanted with those under way, and acts."""

import asyncio
import logging
from asyncio import to_thread
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from bot import temporary
from bot.checks.standing import Standing
from bot.crew import outcomes, upkeep
from bot.crew.errands import carry_out
from bot.crew.job import Job
from bot.crew.replaying import ReplayJob
from bot.crew.site import Site
from bot.crew.together import Volunteer, check_together
from bot.errors import LanddeskError
from bot.git.program import stopping
from bot.journal import disk
from bot.replays.ending import AT_REST
from bot.runner.paths import delete
from bot.secrets import mask
from bot.tasks.check_runs import CheckRun, CheckRuns
from bot.tasks.errands import Errand, Errands
from bot.tasks.queue import Wait
from bot.tasks.store import CALL
from bot.tasks.task import RUNNING, Task
from bot.tasks.waiting import current_waits

log = logging.getLogger(__name__)

_STEP_SECONDS = 1

Key = TypeVar("Key")


class Crew:
    def __init__(
        self,
        sites: Sequence[Site],
        only: Callable[[Task | CheckRun | Errand], bool] = lambda _: True,
        changed: Callable[[], None] = lambda: None,
        volunteers: bool = True,
    ) -> None:
        """A shell that holds the lock for one intent passes `only`, and does not volunteer."""
        self._sites, self._only, self._changed = sites, only, changed
        self._tasks, self._config = sites[0].tasks, sites[0].config
        self._runs = CheckRuns(self._tasks.journal)
        self._errands = Errands(self._tasks.journal)
        self._out_on: set[tuple[int, str, str]] = set()
        self._jobs: set[int] = set()
        self._cleaning: set[int] = set()
        self._checking: dict[int, tuple[tuple[int, str], asyncio.Task[None]]] = {}
        self._cued = asyncio.Event()
        self._volunteers = volunteers
        self._volunteer = Volunteer(lambda: self._idle_slots > 0 and not self._together)

    @property
    def is_idle(self) -> bool:
        return not (self._jobs or self._checking or self._out_on)

    @property
    def _together(self) -> int:
        return sum(kind == "together" for _, kind, _ in self._out_on)

    @property
    def _idle_slots(self) -> int:
        return self._config.max_checks - len(self._checking) - self._together

    def cue(self) -> None:
        self._cued.set()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(to_thread(self._delete_what_kills_left))
            for site in self._sites:
                group.create_task(self._keep_up(site))
                if self._volunteers:
                    group.create_task(self._volunteer.attend(site))
            while True:
                self._cued.clear()
                await self._step(group)
                self._volunteer.give_way()
                with suppress(TimeoutError):
                    async with asyncio.timeout(_STEP_SECONDS):
                        await self._cued.wait()

    def _delete_what_kills_left(self) -> None:
        for folder in temporary.left_by_earlier_bots(self._sites[0].state):
            with suppress(OSError):  # Another user's, or being deleted already.
                delete(folder)

    async def _step(self, group: asyncio.TaskGroup) -> None:
        sites = await to_thread(self._reachable)
        for task in await to_thread(self._due, sites, self._jobs | self._cleaning):
            self._jobs.add(task.id)
            kind = ReplayJob if task.part == "replay" else Job
            job = kind(sites[task.project], task, self.cue).run()
            group.create_task(job).add_done_callback(
                partial(self._release, self._jobs.discard, task.id)
            )
        known = dict(self._checking)
        waiting = await to_thread(self._waiting_runs)
        for id in known.keys() - {run.id for run in waiting}:
            if not known[id][1].cancelling():
                known[id][1].cancel()
        for run in waiting:
            # A second run on the same commit waits, and then finds the first one's results.
            commits = [commit for commit, _ in self._checking.values()]
            free = self._idle_slots > 0 and (run.project, run.head) not in commits
            if run.id not in known and free and run.project in sites and self._only(run):
                checking = group.create_task(self._check(sites[run.project], run))
                self._checking[run.id] = (run.project, run.head), checking
                checking.add_done_callback(partial(self._release, self._checking.pop, run.id))
        # One that ends while the list is being read must not look as if it were still waiting.
        under_way = set(self._out_on)
        for errand in await to_thread(self._errands.waiting):
            what = errand.project, errand.kind, errand.subject
            is_free = what not in under_way and what not in self._out_on
            is_free &= errand.kind != "together" or self._idle_slots > 0
            if is_free and errand.project in sites and self._only(errand):
                self._out_on.add(what)
                running = group.create_task(self._run_errand(sites[errand.project], errand))
                running.add_done_callback(partial(self._release, self._out_on.discard, what))

    def _waiting_runs(self) -> list[CheckRun]:
        """One that a task's loop asked for is withdrawn when that task is stopped."""
        with self._tasks.journal.transaction():
            checking = {task.branch for task in self._tasks.in_states("checking")}
            runs = self._runs.waiting()
            wanted = [run for run in runs if run.asker or run.work in checking]
            for run in (run for run in runs if run not in wanted):
                self._runs.withdraw(run)
        return wanted

    def _release(self, forget: Callable[[Key], object], id: Key, _: object) -> None:
        forget(id)
        self._changed()
        self.cue()

    def _reachable(self) -> dict[int, Site]:
        sites = {}
        for site in self._sites:
            with suppress(LanddeskError):  # Its channel is told by the look that fails.
                sites[site.lookout.id] = site
        return sites

    def _due(self, sites: dict[int, Site], busy: Collection[int]) -> list[Task]:
        def is_ours(task: Task) -> bool:
            return task.id not in busy and task.project in sites and self._only(task)

        due = [
            self._tasks.update(task.id, self._recovered)
            for task in self._tasks.in_states(*RUNNING)
            if task.id not in busy
        ]
        projects = {id: site.project for id, site in sites.items()}
        waits = current_waits(self._tasks, self._config, projects, is_ours)
        for task in self._tasks.numbered(waits):
            due.append(self._tasks.update(task.id, partial(self._moved, sites, waits[task.id])))
        due = [task for task in due if task.state in RUNNING]
        due += (task for task in self._tasks.in_states(*AT_REST) if task.part == "replay")
        return list(filter(is_ours, due))

    def _recovered(self, task: Task) -> Task:
        """It was running when the last worker ended."""
        if task.state != "working":
            return task
        if task.interruptions:
            return outcomes.failed(self._tasks, task, "A restart interrupted it twice in a row.")
        return replace(task, state="queued", interruptions=1, doing="")

    def _moved(self, sites: dict[int, Site], wait: Wait | None, task: Task) -> Task:
        if task.state not in ("queued", "paused", "over-budget"):
            return task
        if wait is None:
            note = task.note if task.state == "queued" else ""
            return replace(task, state="working", note=note, too_little=0)
        if other := wait.held_by:
            text = f"It {wait.text}. Either retry {other.name}, or say after {task.name} none."
            self._tasks.announce(task, text, CALL, f"held {other.id} {other.changed_at}")
        elif wait.needs_a_person and task.state == "queued":
            return outcomes.requeued(self._tasks, task, sites[task.project].ceilings(task))
        return task

    async def _check(self, site: Site, run: CheckRun) -> None:
        try:
            outcome = await site.check(run.base, run.head, run.paths, run.again)
        except Exception as error:
            outcome = Standing("unknown", reason=_cause(error, "A check run failed"))
        if not stopping():
            await to_thread(self._runs.finish, run, outcome)

    async def _run_errand(self, site: Site, errand: Errand) -> None:
        try:
            if errand.kind == "together":
                outcome = await check_together(site, errand)
            else:
                outcome = await to_thread(carry_out, site, errand)
        except Exception as error:
            outcome = {"error": _cause(error, "An errand failed")}
        if not stopping():
            await to_thread(self._errands.finish, errand, outcome)

    async def _keep_up(self, site: Site) -> None:
        while True:
            with suppress(LanddeskError):  # As above.
                await upkeep.keep_up(site, self._jobs, self._cleaning)
            await asyncio.sleep(site.project.look_seconds)


def _cause(error: Exception, failure: str) -> str:
    if disk.is_full(error):
        raise error
    if not isinstance(error, LanddeskError):
        log.error(failure, exc_info=error)
    return mask(str(error) or repr(error))
