"""Takes one task from its workspace through turns and reviews, until it needs a person."""

import asyncio
import logging
import shlex
import time
from asyncio import to_thread
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from bot.agents.turn import Ending
from bot.crew import outcomes
from bot.crew.bumping import make_bumps
from bot.crew.examination import Examination
from bot.crew.review import Problems, problems_in
from bot.crew.shift import Shift
from bot.crew.site import Site
from bot.desk.forks import refuse_unapproved
from bot.errors import LanddeskError
from bot.git.program import stopping
from bot.journal import disk
from bot.journal.events import Act, Actor
from bot.judge.findings import Findings
from bot.runner.importing import BranchInUse
from bot.tasks import budgets, orders, prompts
from bot.tasks.replies import AGENT, accounts_in, question_in
from bot.tasks.task import RUNNING, Task
from bot.wording import clipped

log = logging.getLogger(__name__)

MOST_ROUNDS = 2
_POLL_SECONDS = 0.2


class Job:
    def __init__(self, site: Site, task: Task, wake_crew: Callable[[], None]) -> None:
        self._site, self._tasks, self._id = site, site.tasks, task.id
        self._wake_crew = wake_crew

    async def run(self) -> None:
        try:
            task = await self._task()
            self._workspace = await to_thread(self._site.workspace, task)
            if task.state == "working" and task.bumps and not task.conversation:
                await self._unless_called_off(make_bumps(self._site, task))
            elif task.state == "working" and await self._unless_called_off(self._prepare(task)):
                await self._take_turn()
            if (await self._task()).state == "checking":
                await self._unless_called_off(self._review())
        except Exception as error:
            if disk.is_full(error):
                raise  # It resumes, as after a restart, once there is room.
            if not isinstance(error, LanddeskError):
                log.exception("A task failed")
            if not stopping():
                cause = str(error) if isinstance(error, LanddeskError) else repr(error)
                await self._conclude(lambda task: outcomes.failed(self._tasks, task, cause))

    async def _prepare(self, task: Task) -> None:
        await self._set(doing="Preparing its workspace")
        await to_thread(self._site.with_an_agent, task)
        others: list[str] = []
        if not task.turns:
            first, *others = await to_thread(self._site.starting_points, task)
            task = await self._set(start=task.start or first)
        others += task.bring
        await to_thread(refuse_unapproved, self._site.lookout, task.head or task.start, *others)
        await self._set(cleaned=False)
        await self._workspace.prepare(task.head or task.start)
        for commit in others:
            ref = await self._workspace.give(commit)
            merged = await self._site.runner.shell(_merge(ref, commit), self._workspace.room, 300)
            if merged.status != 0:
                note = prompts.about_unmerged(ref)
                await to_thread(self._tasks.update, self._id, partial(orders.told, message=note))

    async def _take_turn(self) -> None:
        before = await self._task()
        ending = await Shift(self._site, before, self._workspace).work()
        task = await self._task()
        if ending.kind == "finished":
            await to_thread(self._record_accounts, task)
        called_off = task.state != "working"
        has_news = len(task.conversation) > len(before.conversation)
        ceilings = await to_thread(self._site.ceilings, task)
        goes_on = has_news and not called_off and not budgets.in_the_way(task, ceilings)
        await self._keep_work(task, ending, commit=not goes_on)
        changed = (await self._task()).head != (before.head or before.start)
        question = question_in(ending.text, changed) if ending.kind == "finished" else ""
        await self._conclude(partial(self._after_turn, ending, question, ceilings))

    def _after_turn(
        self, ending: Ending, question: str, ceilings: Sequence[budgets.Ceiling], task: Task
    ) -> Task:
        return outcomes.after_turn(self._tasks, task, ending, question, ceilings, time.time())

    async def _keep_work(self, task: Task, ending: Ending, commit: bool) -> None:
        """Whatever it did is on its branch afterwards, however the turn ended."""
        finished = ending.kind == "finished"
        wanted = finished or task.workspace == "worktree"
        if commit and wanted and task.done_rule != "committed":
            subject = clipped(task.headline, 60)
            message = subject if finished else f"Unfinished: {subject}"
            await self._workspace.commit_leftovers(message, task.wrote)
        try:
            await self._set(head=await self._workspace.collect())
        except BranchInUse as clash:
            await self._set(head=clash.head)
            if not clash.diverged:
                raise LanddeskError(f"{clash} Switch to another branch first.") from None
            note = prompts.about_unmerged(await self._workspace.give(clash.theirs))
            await to_thread(self._tasks.update, self._id, partial(orders.told, message=note))
            raise LanddeskError(f"{clash} On a retry the agent merges them.") from None
        live = await to_thread(self._tasks.in_states, *RUNNING)
        sharing = (other for other in live if other.id != task.id and other.project == task.project)
        others = {path for other in sharing for path in other.wrote}.difference(task.wrote)
        await self._set(left_behind=await self._workspace.left_behind(others))

    def _record_accounts(self, task: Task) -> None:
        findings = Findings(self._tasks.journal)
        accounts = accounts_in(task.said, task.handed)
        actor = Actor(task.subject, f"{task.agent} (the agent)", "", AGENT)
        for finding in findings.numbered(accounts):
            cause = f"{task.subject} turn {task.turns} {finding.id}"
            findings.answer(finding, accounts[finding.number], Act(actor, cause))

    async def _review(self) -> None:
        row = await Examination(self._site, self._id, self._wake_crew).run()
        task = await self._task()
        problems = problems_in(row) if row else Problems()
        if problems.summary and task.turns and task.rounds < MOST_ROUNDS:
            assert row
            conflict = ""
            if problems.conflicts is not None:
                ref = await self._workspace.give(row.work.target.head)
                conflict = prompts.about_conflict(ref, problems.conflicts)
            await self._conclude(lambda t: outcomes.handed_back(self._tasks, t, problems, conflict))
        else:
            look = await to_thread(self._site.lookout.glance)
            is_done = await to_thread(outcomes.meets_rule, self._site, task, look)
            publishes = self._site.project.auto_publish
            await self._conclude(
                lambda t: outcomes.ended(self._tasks, t, row, problems, is_done, publishes)
            )

    async def _unless_called_off(self, step: Coroutine[Any, Any, None]) -> bool:
        """Set-up and checks can take long, and a stop must not wait for them."""
        running = asyncio.create_task(step)
        try:
            while not (await asyncio.wait([running], timeout=_POLL_SECONDS))[0]:
                if (await self._task()).state not in RUNNING and not running.done():
                    return False
            running.result()
            return (await self._task()).state in RUNNING
        finally:
            running.cancel()
            await asyncio.wait([running])

    async def _conclude(self, change: Callable[[Task], Task]) -> None:
        """A person's order in the meantime stands."""
        await to_thread(
            self._tasks.update,
            self._id,
            lambda task: replace(change(task) if task.state in RUNNING else task, doing=""),
        )

    async def _task(self) -> Task:
        return await to_thread(self._tasks.get, self._id)

    async def _set(self, **changes: Any) -> Task:
        return await to_thread(self._tasks.set, self._id, **changes)


def _merge(ref: str, commit: str) -> str:
    """A merge that the agent has begun is left to it."""
    command = shlex.join(["git", "merge", "-q", "-m", f"Merge commit {commit[:9]}", ref])
    attempt = f"{command} || {{ git merge --abort; false; }}"
    return f"git rev-parse -q --verify MERGE_HEAD || {attempt}"
