"""Gathers what the desk would show of a task whose agent has finished a turn."""

import asyncio
from asyncio import to_thread
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from bot.crew.judging import judge_work
from bot.crew.proving import prove
from bot.crew.site import Site
from bot.desk.row import Row
from bot.tasks.check_runs import CheckRuns, wanted_for
from bot.tasks.task import Task

_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Examination:
    site: Site
    id: int
    wake_crew: Callable[[], None]

    async def run(self) -> Row | None:
        """None when the task has no change."""
        site = self.site
        task = await self._set(doing="Reading the change")
        await to_thread(self._forget_what_is_merged, task)
        if not (row := await self._row(task)):
            return None
        work, proof = row.work, row.facts.proof
        if len(work.commits) > 1:
            await to_thread(site.read_history, work)
        if proof and proof.standing.result == "unknown":
            runs = CheckRuns(site.tasks.journal)
            run = await to_thread(runs.add, task.project, wanted_for(work))
            await self._set(doing="Waiting for its checks")
            self.wake_crew()
            while await to_thread(runs.is_waiting, run):  # noqa: ASYNC110 - it is a row
                await asyncio.sleep(_POLL_SECONDS)
        if site.project.judged and task.turns:
            await self._set(doing="Waiting for the judge")
            await to_thread(judge_work, site, work, task)
        if task.proves:
            await self._set(doing="Proving its check")
            await self._set(trial=await prove(site, task, work))
        if (row := await self._row(task)) and row.facts.proof and not task.first_checks:
            await self._set(first_checks=row.facts.proof.standing.here)
        return row

    def _forget_what_is_merged(self, task: Task) -> None:
        merged = self.site.merged_into(task)
        self.site.tasks.update(
            self.id, lambda t: replace(t, bring=tuple(c for c in t.bring if c not in merged))
        )

    async def _row(self, task: Task) -> Row | None:
        name = task.branch
        look = await to_thread(self.site.lookout.look, include=[name], read_now=[name], reads=False)
        return next((r for r in look.rows if r.work.name == name and r.work.files), None)

    async def _set(self, **changes: Any) -> Task:
        return await to_thread(self.site.tasks.set, self.id, **changes)
