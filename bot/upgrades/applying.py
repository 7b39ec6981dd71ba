"""Makes bumps, drops those that break, and puts the rest on a task's branch."""

import json
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from bot.checks.downloads import forget_old
from bot.config.settings import Project
from bot.git.program import as_lines
from bot.git.repository import Repository
from bot.runner.given import resolve
from bot.runner.importing import TaskBranch
from bot.runner.paths import delete, write_whole
from bot.runner.runner import Runner
from bot.runner.threads import in_thread
from bot.runner.workspace import explained
from bot.upgrades.bump import Bump
from bot.upgrades.candidates import Candidates
from bot.upgrades.search import Applied, Check, Dropped, Search

__all__ = ["Applied", "Dropped", "apply"]


async def apply(
    runner: Runner,
    repository: Repository,
    project: Project,
    state: Path,
    task: str,
    start: str,
    bumps: Sequence[Bump],
    check: Check,
    doing: Callable[[str], Awaitable[None]],
) -> Applied:
    """The branch appears in one step at the end. From then on, a new call repeats the answer."""
    folder = await in_thread((state / "upgrades" / task).resolve)
    record, scratch = folder / "applied.json", folder / "scratch"
    branch = TaskBranch(repository, task)
    with explained("bump the dependencies"):
        start = await in_thread(resolve, repository, start)
        await in_thread(forget_old, folder.parent, None)
        if not (applied := await in_thread(_recall, record, branch)):
            candidates = Candidates(runner, repository, project, scratch, task)
            try:
                await in_thread(delete, scratch)
                applied = await Search(repository, candidates, start, check, doing).run(bumps)
            finally:
                await in_thread(delete, scratch)
            if applied.kept:
                await in_thread(_save, repository, branch, record, start, applied)
        elif not await in_thread(branch.was_made):
            await in_thread(branch.move, applied.head)
    return applied


def _save(repo: Repository, branch: TaskBranch, record: Path, start: str, applied: Applied) -> None:
    commits = as_lines([applied.head, f"^{start}"])
    branch.take(
        applied.head, repo.git.raw("pack-objects", "-q", "--revs", "--stdout", stdin=commits)
    )
    record.parent.mkdir(parents=True, exist_ok=True)
    write_whole(record, json.dumps(asdict(applied)))
    branch.move(applied.head)


def _recall(record: Path, branch: TaskBranch) -> Applied | None:
    with suppress(FileNotFoundError):
        found = json.loads(record.read_text())
        if branch.has([found["head"]]):
            kept = tuple(Bump(**bump) for bump in found["kept"])
            dropped = (Dropped(**{**d, "bump": Bump(**d["bump"])}) for d in found["dropped"])
            return Applied(found["head"], kept, tuple(dropped), found["note"])
    return None
