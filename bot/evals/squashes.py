"""Which tasks a squash holds, when its message names none."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bot.evals.arrivals import Arrival
from bot.git import diffs, history
from bot.git.history import Commit
from bot.git.merges import merge_all
from bot.git.program import Git, as_lines
from bot.git.refs import LOCAL
from bot.git.repository import Repository
from bot.tasks.task import BRANCH_PREFIX, Task
from bot.work.landed import MOST_TRIES_PER_COMMIT


class _Change(NamedTuple):
    task: Task
    head: Commit
    paths: set[str]


def held_by(
    repository: Repository, base: str, arrivals: Sequence[Arrival], tasks: Sequence[Task]
) -> dict[str, list[Task]]:
    """By arrival: the tasks that would add something just before it, and nothing to it."""
    if not (arrivals and tasks):
        return {}
    ahead, changes = _changes(repository.git, base, tasks)
    touched = _paths(repository.git, [(_before(a), a.last.id) for a in arrivals])
    by_path = defaultdict(list)
    for arrival in arrivals:
        for path in touched[_before(arrival), arrival.last.id]:
            by_path[path].append(arrival)
    tries = []
    for change in changes:
        rarest = min((by_path[path] for path in change.paths), key=len, default=[])
        likely = [a for a in rarest if change.paths <= touched[_before(a), a.last.id]]
        likely.sort(key=lambda a: abs(a.last.committed_at - change.head.committed_at))
        tries += [(arrival, change) for arrival in likely[:MOST_TRIES_PER_COMMIT]]
    tries = _adding_nothing(repository, tries, before=False)
    there_already = {(a.last.id, c.head.id) for a, c in _adding_nothing(repository, tries, True)}
    found = defaultdict(list)
    for arrival, change in tries:
        if (arrival.last.id, change.head.id) not in there_already:
            found[arrival.last.id].append(change)
    return {arrival: _without_twins(its, ahead) for arrival, its in found.items()}


def _before(arrival: Arrival) -> str:
    return arrival.line[0].parents[0]


def _changes(git: Git, base: str, tasks: Sequence[Task]) -> tuple[dict[str, Commit], list[_Change]]:
    """Each task's head, and its branch's, since a person may have added to it."""
    asked = [(t, name) for t in tasks for name in (t.head, LOCAL + BRANCH_PREFIX + t.name, t.start)]
    answers = git.text(
        "cat-file", "--batch-check=%(objectname)", stdin=as_lines(name for _, name in asked)
    ).splitlines()
    # Git may have collected the commits of a deleted branch.
    heads = [
        (task, head)
        for task, (own, branch, start) in zip(
            tasks, zip(*[iter(answers)] * 3, strict=True), strict=True
        )
        for head in {own, branch}
        if " " not in head + start
    ]
    ahead = history.log(git, (head for _, head in heads), [base])
    heads = [(task, head) for task, head in heads if head in ahead]
    steps: dict[diffs.Range, list[diffs.Range]] = {}
    for task, head in heads:
        own_steps = steps[task.start, head] = []
        at = head
        while at in ahead and at != task.start and (parents := ahead[at].parents):
            own_steps += [(parents[0], at)] * (len(parents) == 1)
            at = parents[0]
    paths = _paths(git, [*{*steps, *(step for its in steps.values() for step in its)}])
    # What it merged from the base is in the whole, but in none of its own steps.
    own_paths = {
        span: paths[span] & {path for step in its for path in paths[step]}
        for span, its in steps.items()
    }
    return ahead, [_Change(t, ahead[head], own_paths[t.start, head]) for t, head in heads]


def _paths(git: Git, spans: list[diffs.Range]) -> dict[diffs.Range, set[str]]:
    return {
        span: {entry.path for entry in entries if not entry.folder}
        for span, entries in zip(spans, diffs.changed_paths(git, spans), strict=True)
    }


def _adding_nothing(
    repository: Repository, tries: list[tuple[Arrival, _Change]], before: bool
) -> list[tuple[Arrival, _Change]]:
    if not tries:
        return []
    pairs = [(_before(a) if before else a.last.id, change.head.id) for a, change in tries]
    with repository.scratch() as git:
        merged, _ = merge_all(git, pairs)
        trees = git.text(
            *("cat-file", "--batch-check=%(objectname)"),
            stdin=as_lines(f"{place}^{{tree}}" for place, _ in pairs),
        ).splitlines()
    return [
        one
        for one, pair, tree in zip(tries, pairs, trees, strict=True)
        if pair in merged and merged[pair].clean and merged[pair].tree == tree
    ]


def _without_twins(changes: list[_Change], ahead: Mapping[str, Commit]) -> list[Task]:
    """Of several that made the same change, one landed: the winner, or the likeliest."""
    changes.sort(
        key=lambda c: (c.task.part == "loser", c.task.state == "dropped", -len(c.paths), -c.task.id)
    )
    kept: list[_Change] = []
    for change in changes:
        rivals = (k for k in kept if k.task.contest and k.task.contest == change.task.contest)
        if any(rivals) or any(k.task.id == change.task.id for k in kept):
            continue
        is_under = any(change.head.id in history.reachable(ahead, k.head.id) for k in kept)
        if is_under or not change.paths <= {path for k in kept for path in k.paths}:
            kept.append(change)
    return [change.task for change in kept]
