"""Whose work each arrival on the base is, and what it reverts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from bot.evals import squashes
from bot.evals.arrivals import Arrival, Note
from bot.evals.landings import Landing, Revert
from bot.git.program import decoded
from bot.git.repository import Repository
from bot.tasks.task import Task
from bot.tasks.trailers import tasks_in

_REVERTS = re.compile(r"This reverts (?:commit )?([0-9a-f]{7,64})\b")
_REVERT_OF = re.compile(r'Revert "(.+)"(?: \(#\d+\))?')


@dataclass(frozen=True)
class Attribution:
    repository: Repository
    head: str
    unpushed: frozenset[str] | None
    """The base's commits that its remote lacks. None when it has no remote."""
    tasks: Sequence[Task]
    """Those that the arrivals name, and those that have yet to land."""
    merged: Mapping[int, Task]
    """By the number of the pull request that the forge merged."""

    def of(self, arrivals: Sequence[Arrival]) -> tuple[list[Landing], list[Revert]]:
        by_name = {task.name: task for task in self.tasks}
        by_head = {t.head: t for t in self.tasks if t.workspace == "worktree" and t.head != t.start}
        owners = {a.last.id: self._named(a, by_name, by_head) for a in arrivals}
        reverts = [revert for arrival in arrivals for revert in self._reverts(arrival)]
        reverting = {revert.revert for revert in reverts}
        is_revert = {a.last.id for a in arrivals if _only_reverts(a, reverting)}
        unnamed = [a for a in arrivals if not (owners[a.last.id] or a.last.id in is_revert)]
        named = {task.id for its in owners.values() for task in its}
        others = [task for task in by_head.values() if task.head and task.id not in named]
        owners |= squashes.held_by(self.repository, self.head, unnamed, others)
        found = []
        for arrival in arrivals:
            last, its = arrival.last, owners[arrival.last.id]
            found += [landing for task in its if (landing := self._landing(arrival, task))]
            if not (its or last.id in is_revert):
                commits = [commit.id for commit in arrival.commits]
                found.append(Landing(last.id, 0, arrival.at(), arrival.authors, last.pull, commits))
        return found, reverts

    def _named(
        self, arrival: Arrival, by_name: Mapping[str, Task], by_head: Mapping[str, Task]
    ) -> list[Task]:
        found = [self.merged.get(arrival.last.pull)]
        for commit in arrival.commits:
            found.append(by_head.get(commit.id))
            named = filter(None, map(by_name.get, commit.tasks))
            found += (task for task in named if task.start and not self._predates(commit, task))
        return list({task.id: task for task in found if task}.values())

    def _predates(self, commit: Note, task: Task) -> bool:
        """Another installation may have had a task of the same name."""
        return commit.committed_at < task.asked_at and not (
            self.repository.git.run("merge-base", "--is-ancestor", commit.id, task.start).status
        )

    def _landing(self, arrival: Arrival, task: Task) -> Landing | None:
        """In a shared checkout an agent commits to the base itself, so landing is the push."""
        by_push = task.workspace == "checkout" and self.unpushed is not None
        if by_push and arrival.last.id in (self.unpushed or ()):
            return None
        own = [commit for commit in arrival.commits if task.name in commit.tasks]
        merges = [commit for commit in arrival.line if len(commit.parents) > 1]
        commits = [commit.id for commit in (own + merges if own else arrival.commits)]
        return Landing(
            arrival.last.id, task.id, arrival.at(by_push), "", arrival.last.pull, commits
        )

    def _reverts(self, arrival: Arrival) -> Iterator[Revert]:
        """Not those with which a piece of work takes back a commit of its own."""
        own = {commit.id for commit in arrival.commits}
        aims = [(commit, *target) for commit in arrival.changes for target in self._targets(commit)]
        taken_back = {target for _, target, _ in aims}
        for commit, target, message in aims:
            is_its_own = target in own or set(commit.tasks).intersection(tasks_in(message))
            if not (is_its_own or commit.id in taken_back):
                yield Revert(arrival.last.id, commit.id, target, arrival.at())

    def _targets(self, commit: Note) -> list[tuple[str, str]]:
        """Ids and messages. A forge's squash may keep only the subject that a revert quotes."""
        found = [one for id in _REVERTS.findall(commit.message) for one in self._log("-1", id)]
        if found or not (quoted := _REVERT_OF.fullmatch(commit.subject)):
            return found
        mentions = self._log("-10", "--fixed-strings", f"--grep={quoted[1]}", commit.parents[0])
        named = re.compile(rf"{re.escape(quoted[1])}( \(#\d+\))?$", re.MULTILINE)
        return [(id, message) for id, message in mentions if named.match(message)][:1]

    def _log(self, *search: str) -> list[tuple[str, str]]:
        listing = self.repository.git.run("log", "-z", "--format=%H %B", *search, "--").out
        return [entry.partition(" ")[::2] for entry in decoded(listing).split("\0")[:-1]]


def _only_reverts(arrival: Arrival, reverting: set[str]) -> bool:
    return bool(arrival.changes) and all(commit.id in reverting for commit in arrival.changes)
