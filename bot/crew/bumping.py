"""A task's dependency bumps, which the package manager makes without any agent."""

from asyncio import to_thread
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from bot.checks.standing import Standing
from bot.crew.site import Site
from bot.runner.paths import delete
from bot.tasks.task import Task
from bot.upgrades.bump import SETTLED, Bump

if TYPE_CHECKING:
    from bot.upgrades.applying import Applied


async def make_bumps(site: Site, task: Task) -> None:
    """Leaves the task to be reviewed like any other."""
    from bot.upgrades.applying import apply

    tasks, repository = site.tasks, await to_thread(lambda: site.lookout.repository)
    if task.head not in ("", task.start):  # A retry, after some were kept.
        await to_thread(tasks.update, task.id, _to_be_reviewed)
        return
    # Once a try has ended with nothing, the next begins from today's base.
    start = "" if task.head else task.start
    start = start or (await to_thread(site.lookout.glance)).trunk.head
    await to_thread(tasks.set, task.id, start=start, head="")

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

    tries = Counter(task.bump_tries)
    tries.update({bump.identity: SETTLED for bump in applied.kept})
    tries.update({one.bump.identity: SETTLED if one.broke else 1 for one in applied.dropped})
    outcome = {"bump_tries": dict(tries), "head": applied.head, "said": _account(task, applied)}
    await to_thread(tasks.update, task.id, lambda old: _to_be_reviewed(old, **outcome))
    await to_thread(delete, site.state / "upgrades" / task.name)


def _to_be_reviewed(task: Task, **changes: Any) -> Task:
    """A person's order in the meantime stands."""
    return replace(task, state="checking" if task.state == "working" else task.state, **changes)


def _account(task: Task, applied: "Applied") -> str:
    lines = [applied.note]
    lines += [f"Bumped {', '.join(map(str, applied.kept))}."] if applied.kept else []
    lines += [f"Dropped {dropped.bump}: {dropped.why}" for dropped in applied.dropped]
    if applied.dropped:
        lines.append(
            f"log {task.name} has the output. To have an agent try, tell {task.name} WORDS."
        )
    return "\n".join(filter(None, lines))
