"""Runs the checks on the landing order: when asked, and for the bot's own tasks unasked."""

import asyncio
import logging
import time
from asyncio import to_thread
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from bot.checks.plan import Plan, plan_for
from bot.checks.standing import Standing, applicable, kept
from bot.crew.site import Site
from bot.desk import forks
from bot.desk.look import Look
from bot.desk.row import Row, Tier
from bot.errors import LanddeskError
from bot.git.program import stopping
from bot.journal import disk
from bot.landing.breakages import Breakages
from bot.landing.diagnosis import diagnose
from bot.landing.merged_commit import merged_commit
from bot.landing.narrowing import Pieces
from bot.landing.order import Landing, landing
from bot.landing.readiness import objection
from bot.landing.trials import Trial, Trials, untried
from bot.tasks.errands import Errand
from bot.work.survey import RECENT

log = logging.getLogger(__name__)


async def check_together(site: Site, errand: Errand) -> dict[str, Any]:
    look = await to_thread(lambda: site.lookout.look().overview)
    found = await to_thread(landing, site.lookout, look, partial(_refusal, site, look))
    trial = await _try(site, look, found, again=bool(errand.words))
    return asdict(replace(trial, left_out={one.name: one.reason for one in found.blocked}))


class Volunteer:
    """Uses one idle check slot, and gives it back at once. Finished runs are kept by tree."""

    def __init__(self, has_a_slot: Callable[[], bool]) -> None:
        self._has_a_slot = has_a_slot
        self._trying: asyncio.Task[Trial] | None = None

    def give_way(self) -> None:
        if self._trying and not (self._has_a_slot() or self._trying.cancelling()):
            self._trying.cancel()

    async def attend(self, site: Site) -> None:
        while True:
            try:
                with disk.unless_full():
                    await self._attend_once(site)
            except LanddeskError as error:  # Its channel is told by the look that fails.
                log.debug("Could not check %s together: %s", site.project.name, error)
            except Exception:  # It must not take the crew's tasks down with it.
                log.exception("Could not check %s together", site.project.name)
            await asyncio.sleep(site.project.look_seconds)

    async def _attend_once(self, site: Site) -> None:
        due = await to_thread(_due, site)
        if not due or self._trying or not self._has_a_slot():
            return
        try:
            async with asyncio.TaskGroup() as group:
                self._trying = group.create_task(_try(site, *due, again=False))
        finally:
            self._trying = None


def _due(site: Site) -> tuple[Look, Landing] | None:
    """Also brings the warnings up to date. With nothing to attend to, it takes no look."""
    journal, id = site.tasks.journal, site.lookout.id
    breakages = Breakages(journal, id)
    tasks = site.tasks.of_project(id, time.time() - RECENT)
    has_several = sum(task.state == "done" and not task.cleaned for task in tasks) > 1
    if not (has_several or any(not one.ended_at for one in breakages.all())):
        return None
    look = site.lookout.look(reads=False).overview
    breakages.update(look)
    if len([row for row in look.rows if _is_own_and_ready(row)]) < 2:
        return None

    def refusal(row: Row) -> str:
        return _refusal(site, look, row) if _is_own_and_ready(row) else "nobody asked"

    found = landing(site.lookout, look, refusal)
    is_new = found.order[1:] and not Trials(journal, id).like(untried(look, found.order))
    return (look, found) if is_new else None


def _is_own_and_ready(row: Row) -> bool:
    """Its checks have run here already, and nobody has added to its branch."""
    task, proof = row.facts.task, row.facts.proof
    is_own = task is not None and task.head == row.work.head and task.workspace != "checkout"
    return is_own and row.tier == Tier.READY and bool(proof and proof.standing.here == "green")


def _refusal(site: Site, look: Look, row: Row) -> str:
    work = row.work
    if work.target.name != look.base:
        return f"it lands on {work.target.name}"
    if against := objection(row):
        return f"not ready: {against}"
    if forks.unapproved(site.lookout, look, work.head):
        return f"from a fork, and no admin has approved it: say check {work.name}"
    return ""


async def _try(site: Site, look: Look, found: Landing, again: bool) -> Trial:
    journal, trial = site.tasks.journal, untried(look, found.order)
    if not found.order:
        return replace(trial, reason=f"No work is ready to land on {look.base}.")
    trials = Trials(journal, look.project_id)
    before = await to_thread(trials.like, trial)
    if before and before.culprits and not again:
        trial = replace(before, runs=0)
    else:
        repository = site.lookout.repository
        plan = await to_thread(plan_for, site.project, repository, site.cache, look.trunk.head)
        bench = _Bench(site, look, plan)
        # After a flake or an outage, the results kept for these trees are luck.
        again = again or bool(before and before.result == "unknown")
        try:
            trial = await diagnose(trial, found.order, bench.run, again)
        except LanddeskError as error:
            trial = replace(trial, reason=str(error))
        trial = replace(trial, runs=bench.runs)
    if not stopping():
        await to_thread(trials.keep, trial)
        await to_thread(Breakages(journal, look.project_id).update, look, trial)
    return trial


@dataclass
class _Bench:
    site: Site
    look: Look
    plan: Plan
    runs: int = 0

    async def run(self, pieces: Pieces, only: str = "", again: bool = False) -> Standing:
        site, look, plan = self.site, self.look, self.plan
        by_name = {work.name: work for work in look.works}
        works = [by_name[name] for name in pieces]
        paths: Sequence[str] = sorted({file.path for work in works for file in work.files})
        if only:
            plan, paths = (
                Plan(tuple(c for c in plan.checks if c.name == only), setup=plan.setup),
                (),
            )
        commit, tree = await to_thread(
            merged_commit, site.lookout.repository, look.trunk.head, works
        )
        known = await to_thread(kept, site.tasks.journal, look.project_id, plan, tree)
        due = (check for check in applicable(plan, paths) if check.runs_here)
        self.runs += any(again or check.name not in known for check in due)
        return await site.run(plan, commit, paths, again)
