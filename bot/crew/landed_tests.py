"""Lays a landed change's own tests over a candidate's result, if they can tell right from wrong."""

from asyncio import to_thread
from collections.abc import Collection, Sequence

from bot.checks.check import Plan
from bot.checks.exam import edited_files
from bot.checks.standing import Outcome
from bot.crew.site import Site
from bot.replays.case import Tested, case_from, tests_among
from bot.runner.overlay import laid_over
from bot.tasks.task import Task
from bot.wording import listed


async def try_landed_tests(
    site: Site, task: Task, plan: Plan, changed: Sequence[str]
) -> tuple[Tested, str]:
    """Only a check that they turn red at the start, and that the landed change mends, counts."""
    case, repository = case_from(task.case), site.lookout.repository
    if not (tests := tests_among(case.paths)):
        return "unknown", "the landed change has none"
    if not await to_thread(repository.commit, case.landed):
        return "unknown", "the landed commits are no longer in the repository"

    async def run(commit: str) -> dict[str, Outcome]:
        return {o.name: o for o in (await site.run(plan, commit, case.paths)).outcomes}

    async def over(under: str, source: str, paths: Collection[str]) -> str:
        return await to_thread(laid_over, repository, under, source, paths)

    # Its own files alone, since the candidate has nothing else that landed meanwhile.
    landed = await over(task.start, case.landed, case.paths)
    if not (solved := await run(landed)):
        return "unknown", "no check runs here"
    unsolved = await run(await over(task.start, landed, tests))
    red = [name for name, outcome in unsolved.items() if outcome.result == "red"]
    if not (telling := [name for name in red if solved[name].result == "green"]):
        return "unknown", _doubt([*solved.values(), *unsolved.values()]) or (
            "they do not pass on the landed change here, which proves nothing"
            if red
            else "they already pass at the start, which proves nothing"
        )
    # What the candidate did to the tests, or to how they are run, is undone.
    undone = {*tests, *tests_among(changed), *edited_files(plan, changed)}
    tried = await run(await over(task.head or task.start, landed, undone))
    if failing := [name for name in telling if tried[name].result == "red"]:
        return "fail", f"red: {listed(failing)}"
    doubt = _doubt([tried[name] for name in telling])
    return ("unknown", doubt) if doubt else ("pass", "")


def _doubt(outcomes: Sequence[Outcome]) -> str:
    return next((f"{o.name}: {o.reason}" for o in outcomes if o.result == "unknown"), "")
