"""A task's dependency bumps, which the package manager makes without any agent."""

from asyncio import to_thread
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from bot.checks.standing import Standing
from bot.crew.site import Site
from bot.runner.paths import delete
from bot.tasks.task import Task
from bot.upgrades.bump import Bump

if TYPE_CHECKING:
    from bot.upgrades.applying import Applied


async def make_bumps(site: Site, task: Task) -> None:
    """Leaves the task to be reviewed like any other."""
    from bot.upgrades.applying import apply

    tasks, repository = site.tasks, await to_thread(lambda: site.lookout.repository)
    start = task.start or (await to_thread(site.starting_points, task))[0]
    await to_thread(tasks.set, task.id, start=start)

    async def check(commit: str, paths: Sequence[str]) -> Standing:
        return await site.check(start, commit, paths)

    async def doing(text: str) -> None:
        await to_thread(tasks.set, task.id, doing=text)
        await to_thread(tasks.log, task.id, "did", text)

    bumps = [Bump(*bump) for bump in task.bumps]  # type: ignore[arg-type]
    applied = await apply(
        *(site.runner, repository, site.project, site.state, task.name, start, bumps, check, doing)
    )
    for dropped in applied.dropped:
        await to_thread(
            tasks.log, task.id, "failed", f"{dropped.bump}: {dropped.why}\n{dropped.output}"
        )

    def bumped(old: Task) -> Task:
        state = "checking" if old.state == "working" else old.state
        return replace(old, state=state, bumps=(), head=applied.head, said=_account(task, applied))

    await to_thread(tasks.update, task.id, bumped)
    await to_thread(delete, site.state / "upgrades" / task.name)


def _account(task: Task, applied: "Applied") -> str:
    lines = [applied.note]
    lines += [f"Bumped {', '.join(map(str, applied.kept))}."] if applied.kept else []
    lines += [f"Dropped {dropped.bump}: {dropped.why}" for dropped in applied.dropped]
    if applied.dropped:
        lines.append(
            f"log {task.name} has the output. To have an agent try, tell {task.name} WORDS."
        )
    return "\n".join(filter(None, lines))
