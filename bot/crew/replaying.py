"""A task's loop for one case of a replay. It goes by the start commit, and never by the desk."""

from asyncio import to_thread
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from bot.agents.turn import Ending
from bot.checks.exam import edited_sections
from bot.checks.plan import plan_for
from bot.checks.standing import Standing
from bot.crew import outcomes
from bot.crew.job import MOST_ROUNDS, Job
from bot.crew.landed_tests import try_landed_tests
from bot.crew.review import Problems
from bot.errors import LanddeskError
from bot.git import diffs
from bot.git.program import stopping
from bot.judge.findings import Finding
from bot.replays.case import Score, case_from, noted, paths_in, size_of
from bot.replays.ending import OVER, cut_short, wound_up
from bot.replays.reading import Reading, read
from bot.runner.clone import PrivateClone
from bot.tasks import budgets, orders
from bot.tasks.replies import accounts_in, claims_fixed
from bot.tasks.task import RUNNING, Task
from bot.wording import clipped

_NO_ANSWER = "Nobody can answer. Decide for yourself, say what you assumed, and finish."


class ReplayJob(Job):
    async def run(self) -> None:
        if (await self._wind_up()).state in RUNNING:
            await super().run()
            if not stopping():
                await self._wind_up()

    async def _wind_up(self) -> Task:
        """The workspace goes first, so that a crash cannot leave one behind a finished case."""
        task = await self._task()
        ending = partial(wound_up, ceilings=await to_thread(self._site.ceilings, task))
        if ending(task).state in OVER:
            with suppress(LanddeskError):  # Upkeep tries again.
                workspace = await to_thread(self._site.workspace, task)
                assert isinstance(workspace, PrivateClone)
                await workspace.discard()
                await self._set(cleaned=True, memory="")
        return await to_thread(self._tasks.update, self._id, ending)

    async def _take_turn(self) -> None:
        if (await self._wind_up()).state == "working":  # It may have been told something.
            await super()._take_turn()

    def _after_turn(
        self, ending: Ending, question: str, ceilings: Sequence[budgets.Ceiling], task: Task
    ) -> Task:
        # One that never got going, as with a bad key, says nothing about the candidate.
        if ending.kind == "failed" and (task.tokens or task.head != task.start):
            return cut_short(
                task, f"its agent failed: {clipped(' '.join(ending.text.split()), 200)}"
            )
        if question and task.rounds < MOST_ROUNDS:
            return replace(orders.told(task, _NO_ANSWER), state="queued", rounds=task.rounds + 1)
        return super()._after_turn(ending, "", ceilings, task)

    async def _review(self) -> None:
        site, task = self._site, await self._set(doing="Running its checks")
        repository, ends = site.lookout.repository, (task.start, task.head or task.start)
        (changes,) = await to_thread(diffs.changed_files, repository.git, [ends])
        plan = await to_thread(plan_for, site.project, repository, site.cache, task.start)
        paths, standing, reading = paths_in(changes), Standing("none"), Reading()
        if changes:
            standing = await site.run(plan, task.head, paths)
            task = await self._set(
                doing="Reading the change", first_checks=task.first_checks or standing.here
            )
            reading = await to_thread(read, site.config, site.lookout, site.tasks, site.cache, task)
        red = [o for o in standing.outcomes if o.result == "red" and o.required]
        handed, findings = _numbered(task, reading.findings)
        problems = Problems(red, findings)
        if problems.summary and task.rounds < MOST_ROUNDS and not case_from(task.case).cut_short:

            def handed_back(task: Task) -> Task:
                # Left in `handed`, these numbers would have the agent answer real findings.
                back = outcomes.handed_back(self._tasks, task, problems, "")
                return replace(noted(back, handed=handed), handed=())

            return await self._conclude(handed_back)
        await self._set(doing="Trying the landed tests")
        tests, tests_reason = await try_landed_tests(site, task, plan, paths)
        spans = [(ends[0], ends[1])] if plan.checks else []
        edited = await to_thread(edited_sections, repository, site.cache, spans)
        sections = tuple(path for paths in edited.values() for path in paths)
        score = Score(
            checks=standing.here,
            checks_reason=standing.reason,
            tests=tests,
            tests_reason=tests_reason,
            findings=[f"{f.asked.title}, {f.path}:{f.line}" for f in reading.findings],
            unread=reading.unread,
            did_what_was_asked=reading.did_what_was_asked,
            edits_checks=(*standing.edits_checks, *sections),
            size=size_of(changes),
            changed=bool(changes),
        )
        if not stopping():
            await self._conclude(partial(_scored, score))
        return None


def _scored(score: Score, task: Task) -> Task:
    was_told = orders.as_asked(task) != task.request
    return replace(task if was_told else noted(task, score=score), state="ended")


def _numbered(task: Task, findings: Sequence[Finding]) -> tuple[list[str], list[Finding]]:
    """As with real work, one that the agent has disputed is not handed back again."""
    codes = list(dict.fromkeys([*case_from(task.case).handed, *(f.code_hash for f in findings)]))
    numbered = [replace(f, number=codes.index(f.code_hash) + 1) for f in findings]
    accounts = accounts_in(task.said, range(1, len(case_from(task.case).handed) + 1))
    return codes, [f for f in numbered if claims_fixed(accounts.get(f.number, "fixed"))]
