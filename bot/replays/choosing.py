"""Finds a replay's cases: the latest landed tasks, then merged pull requests with tests."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from typing import Any

from bot.desk.lookout import Lookout
from bot.errors import LanddeskError
from bot.evals.landings import landed_tasks
from bot.evals.recording import bring_up_to_date
from bot.evidence import evidence
from bot.forges.forge import Merged
from bot.git import diffs, history, refs
from bot.git.program import GitError
from bot.git.repository import Repository
from bot.journal.events import LANDDESK, Act
from bot.publishing import description
from bot.replays.case import Case, paths_in, size_of, tests_its_change
from bot.tasks import trailers
from bot.tasks.contests import Contest, Contests
from bot.tasks.store import Tasks, task_from
from bot.tasks.task import Task
from bot.watches.catalogue import BUILT_IN
from bot.wording import clipped

_FETCHED_AT_ONCE = 10
_MOST_QUOTED = 8000
_GONE = "its commits are no longer in the repository"
_FROM_A_PULL = "Make the change that this pull request describes.\n"


@dataclass(frozen=True)
class Found:
    case: Case
    title: str = ""
    request: str = ""
    start: str = ""


def choose(lookout: Lookout, tasks: Tasks, replay: Contest) -> dict[str, Any]:
    """Queues a task for each case. One that is passed over does not use up a place."""
    chosen, passed_over, shortfall = [], {}, ""
    bring_up_to_date(tasks.journal, lookout)
    landed = landed_tasks(tasks.journal, lookout.id)
    try:
        for found in chain(
            (_from_task(lookout.repository, t) for t in landed), _pulls(lookout, tasks)
        ):
            if found.case.not_replayed:
                passed_over[found.case.name] = found.case.not_replayed
                continue
            chosen.append(found)
            if len(chosen) == replay.facts["last"]:
                break
        else:
            shortfall = "There are no more landed tasks, or recent merged pull requests with tests."
    except LanddeskError as error:
        shortfall = f"Could not look among merged pull requests: {error}"
    draft, taken = task_from(replay.facts["draft"]), lookout.task_branches()
    with tasks.journal.transaction():
        (replay,) = Contests(tasks.journal).numbered([replay.number])
        for place, found in enumerate([] if "stopped_by" in replay.facts else chosen, 1):
            task = replace(
                draft,
                request=found.request,
                title=found.title,
                start=found.start,
                contest=replay.number,
                part="replay",
                case=asdict(replace(found.case, timed=bool(replay.facts["minutes"]))),
                workspace="worktree",
                outside=True,
            )
            name = f"replay.{replay.number}.{place}"
            tasks.add(task, name, taken, Act(LANDDESK, name))
    return {"passed_over": passed_over, "shortfall": shortfall}


def _from_task(repository: Repository, task: Task) -> Found:
    """Only its first words: what it was told later may give the answer away."""
    case = Case(
        name=task.name,
        url=task.pull_url,
        landed=task.head,
        dollars=task.dollars,
        unpriced=task.unpriced,
    )
    if task.bumps or task.proves or task.watch in BUILT_IN:
        return _passed_over(case, "Landdesk made it, so it has no words of its own")
    if task.fixes:
        return _passed_over(case, "it mended other work, from evidence that is out of date")
    if not all(end and repository.commit(end) for end in (task.start, task.head)):
        return _passed_over(case, _GONE)
    git = repository.git
    # Between its two ends lies other work too, if it merged the base or shared a checkout.
    if task.workspace == "checkout":
        own = trailers.commits_by_task(git, [task.head], task.start).get(task.name, [])
    else:
        line = ("rev-list", "--first-parent", "--no-merges", f"{task.start}..{task.head}")
        own = git.text(*line).split()
    changes = diffs.changed_files(git, [(task.start, task.head)])[0]
    parents = history.log(git, [task.head], [task.start])
    steps = [(parents[commit].parents[0], commit) for commit in own if parents[commit].parents]
    touched = set(paths_in(chain.from_iterable(diffs.changed_files(git, steps))))
    case = _sized(case, [entry for entry in changes if entry.path in touched])
    if not case.paths:
        return _passed_over(case, "it changed nothing")
    return Found(case, task.headline, task.request, task.start)


def _pulls(lookout: Lookout, tasks: Tasks) -> Iterator[Found]:
    hosting, repository = lookout.hosting, lookout.repository
    forge = hosting.forge()
    lookout.fetch()
    merged = forge.merged_pulls(lookout.glance().trunk.name)
    ours = {t.branch for t in tasks.on_branches(lookout.id, {one.pull.branch for one in merged})}
    others = [one for one in merged if one.pull.from_fork or one.pull.branch not in ours]
    others.sort(key=lambda one: (one.at, one.pull.number), reverse=True)
    for first in range(0, len(others), _FETCHED_AT_ONCE):
        some = others[first : first + _FETCHED_AT_ONCE]
        wanted = {m.pull.number: m.pull.ref for m in some if not repository.commit(m.pull.head)}
        gone = _GONE
        try:
            refs.fetch_pulls(repository.folder, hosting.remote().name, wanted, refs.MERGED)
        except GitError as error:
            gone = f"its commits could not be fetched: {error}"
        for one in some:
            found = _from_pull(repository, one, gone)
            if found.case.not_replayed or tests_its_change(found.case.paths):
                yield found


def _from_pull(repository: Repository, merged: Merged, gone: str) -> Found:
    pull = merged.pull
    case = Case(name=f"#{pull.number}", url=pull.url, landed=pull.head)
    if not repository.commit(pull.head):
        return _passed_over(case, gone)
    if not (start := start_of(repository, merged)):
        return _passed_over(case, "the commit that it began from cannot be told")
    words = f"{pull.title}\n\n{description.merged(pull.body, '')}"
    request = _FROM_A_PULL + evidence(clipped(words, _MOST_QUOTED))
    (changes,) = diffs.changed_files(repository.git, [(start, pull.head)])
    return Found(_sized(case, changes), pull.title, request, start)


def start_of(repository: Repository, merged: Merged) -> str:
    """Where it last left the base. What came before the merge, squash or rebase lacks its head."""
    head = merged.pull.head
    before = f"{merged.commit}^" if merged.commit not in ("", head) else ""
    for revision in filter(None, (before, merged.base_commit)):
        if base := repository.commit(revision):
            start = history.common_ancestor(repository.git, (base, head))
            if start and start != head:
                return start
    return ""


def _passed_over(case: Case, why: str) -> Found:
    return Found(replace(case, not_replayed=why))


def _sized(case: Case, changes: Sequence[diffs.Entry]) -> Case:
    return replace(case, paths=paths_in(changes), size=size_of(changes))
