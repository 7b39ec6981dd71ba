"""Tasks as pieces of work, where no branch stands for them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import combinations

from bot.forecast.collisions import Collision
from bot.git import diffs, history
from bot.git.history import Commit
from bot.git.program import Git, GitError
from bot.tasks import trailers
from bot.tasks.task import BRANCH_PREFIX, RUNNING, Task
from bot.work.branches import Trunk
from bot.work.piece import ChangedFile, Work
from bot.work.survey import Survey

_WORTH_A_ROW = (*RUNNING, "asking", "paused", "over-budget", "failed")


def with_tasks(git: Git, survey: Survey, branches: list[Work], tasks: Iterable[Task]) -> list[Work]:
    works = {work.name: work for work in branches}
    checked_out = ""
    for task in tasks:
        closed = task.signed_off or task.state == "dropped"
        if task.workspace == "checkout" and task.start and not closed:
            try:
                checked_out = checked_out or git.text("rev-parse", "HEAD").strip()
                # The checkout may since have been rebased, or switched to another branch.
                tips = checked_out, task.head or task.start
                bases = survey.base, survey.pushed_base
                if work := _in_checkout(git, task.name, task.start, tips, *bases):
                    works[task.branch] = work
            except GitError as error:
                works[task.branch] = replace(placeholder(task, survey.base), problem=str(error))
        if needs_a_row(task) and task.branch not in works:
            works[task.branch] = placeholder(task, survey.base)
    return list(works.values())


@lru_cache(maxsize=1000)
def _in_checkout(
    git: Git, task: str, began: str, tips: tuple[str, ...], base: Trunk, pushed_base: str
) -> Work | None:
    """None when it has no commits, or the remote's base has them."""
    if pushed_base and task in trailers.commits_by_task(git, [pushed_base], began):
        return None
    found = (trailers.commits_by_task(git, [tip], began)[task] for tip in tips)
    if not (ids := max(found, key=len)):
        return None
    known = history.log(git, ids, [began])
    commits = tuple(known[id] for id in ids)
    start = trailers.without_them(git, commits)
    (entries,) = diffs.changed_files(git, [(start, ids[0])])
    files = tuple(ChangedFile(e.path, e.added_lines, e.removed_lines) for e in entries)
    return Work(BRANCH_PREFIX + task, ids[0], base, commits, began, start, files)


def needs_a_row(task: Task) -> bool:
    unsaved = bool(task.left_behind) and not task.signed_off and task.state != "dropped"
    return _is_under_way(task) or unsaved


def _is_under_way(task: Task) -> bool:
    return task.state in _WORTH_A_ROW or (task.state == "queued" and task.turns > 0)


def placeholder(task: Task, base: Trunk) -> Work:
    """For a task that has committed nothing, yet is at work or needs somebody."""
    head, at = task.start or base.head, int(task.changed_at)
    nothing = Commit(head, "", [], task.asker.name, "", at, at, "")
    return Work(task.branch, head, base, (nothing,), "", head)


def shared_file_collisions(tasks: Sequence[Task]) -> Iterator[Collision]:
    """In one checkout git cannot tell whose an edit is, so this goes by what each harness said."""
    sharing = [t for t in tasks if t.workspace == "checkout" and _is_under_way(t)]
    for older, newer in combinations(sharing, 2):
        if paths := sorted(set(older.wrote).intersection(newer.wrote)):
            a, b = sorted((older.branch, newer.branch))
            yield Collision(a, b, tuple(paths), gives_way=newer.branch)
