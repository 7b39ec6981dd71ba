"""What a survey needs when some of its branches are in a race."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from bot.git import diffs, history
from bot.git.history import Graph
from bot.git.program import Git
from bot.git.repository import Repository
from bot.journal.cache import Cache
from bot.tasks import trailers
from bot.tasks.task import Task
from bot.work.landed import landed_up_to
from bot.work.piece import ChangedFile, Work
from bot.work.survey import Survey


def kept_apart(git: Git, survey: Survey, tasks: Mapping[str, Task]) -> Iterator[Work]:
    """Entrants can arrive at the very same commit. That makes none another's alias or parent."""
    race = {name: task.contest for name, task in tasks.items() if task.contest}
    for work in survey.works:
        if work.name in race and race.get(work.parent) == race[work.name]:
            (entries,) = diffs.changed_files(git, [(work.fork, work.head)])
            work = replace(
                work,
                parent="",
                shed="",
                start=work.fork,
                commits=tuple(survey.graph.only_in(work.head, work.target.head)),
                files=tuple(ChangedFile(e.path, e.added_lines, e.removed_lines) for e in entries),
            )
        twins = [name for name in work.aliases if name in race]
        others = tuple(name for name in work.aliases if name not in twins)
        yield replace(work, aliases=others) if twins else work
        for name in twins:
            yield replace(work, name=name, aliases=(), pushed=False, pull=0, link="", worktree=None)


def merged_unpicked(
    repository: Repository, cache: Cache, survey: Survey, tasks: Mapping[str, Task]
) -> list[Task]:
    """Entrants whose change is on the base. Of several alike, the one that it names is first."""
    git, base = repository.git, survey.base.head
    unlanded = survey.passed_over.union(*((work.name, *work.aliases) for work in survey.works))

    def is_named(task: Task) -> bool:
        return task.name in trailers.commits_by_task(git, [base], task.start)

    def is_merged(task: Task) -> bool:
        if git.run("diff", "--quiet", "--no-ext-diff", f"{task.start}...{task.head}").status != 1:
            return False
        pair = task.head, base
        if (shared := history.common_ancestor(git, pair)) in (task.head, None):
            return bool(shared)
        landed = landed_up_to(repository, cache, Graph(git, pair, shared), [pair])
        return landed[pair] == task.head or is_named(task)

    merged = [
        task
        for name, task in tasks.items()
        if task.part == "entrant" and task.state != "dropped" and name not in unlanded
        if task.head not in ("", task.start) and is_merged(task)
    ]
    named = list(filter(is_named, merged))
    # A squash that names nobody could be the like entrant of either of two races. Neither ends.
    changes = {t.id: git.raw("diff-tree", "-r", t.start, t.head) for t in merged}
    return named + [
        task
        for task in merged
        if task not in named
        if not any(changes[task.id] == changes[t.id] and t.contest != task.contest for t in merged)
    ]
