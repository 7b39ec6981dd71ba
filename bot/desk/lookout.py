"""Keeps one project in view: surveys it, reads what has settled, and forecasts."""

import math
import threading
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from bot.checks.plan import Plan, plan_for
from bot.config.settings import Project
from bot.desk import entrants, task_work
from bot.desk.hosting import Hosting
from bot.desk.look import Look, entrants_among
from bot.desk.records import Records
from bot.desk.scoring import keep_score
from bot.desk.settling import Settling
from bot.errors import BadInput, LanddeskError
from bot.forecast.collisions import NO_FORECAST, Forecast
from bot.forecast.lines import Lines, Scene
from bot.forecast.revising import Reviser
from bot.forges.board import Board
from bot.git import history
from bot.git.merges import merge_rules
from bot.git.repository import Repository
from bot.journal.cache import Cache
from bot.journal.database import Journal
from bot.journal.projects import ids_named, project_id
from bot.judge.asking import switched_off
from bot.judge.change import Unread
from bot.judge.findings import Finding
from bot.judge.reader import Reader, Reading
from bot.live.edits import Edited, Edits
from bot.live.outlook import Forecaster, Grounds, Outlook
from bot.memo import Memo
from bot.tasks.races import Races
from bot.tasks.store import Tasks
from bot.tasks.task import BRANCH_PREFIX, Task
from bot.work import remotes
from bot.work.piece import Work
from bot.work.survey import RECENT, Survey, Surveyor

SLOW_FETCH_SECONDS = 45
_SLOW_FETCH = "A fetch is taking long, so remote branches may be behind."


@dataclass(frozen=True)
class _Opened:
    repository: Repository
    id: int
    surveyor: Surveyor
    reader: Reader
    records: Records
    hosting: Hosting


class Lookout:
    def __init__(self, project: Project, journal: Journal, cache: Cache, patient: bool) -> None:
        """A patient lookout leaves work unread until it has stopped moving."""
        self.project = project
        self._journal = journal
        self._cache = cache
        self._settling = Settling(project.settle_seconds if patient else 0)
        self._tasks = Tasks(journal)
        self._opened: _Opened | None = None
        self._one_at_a_time = threading.RLock()
        self._opening = threading.Lock()
        self._fetching = threading.Lock()
        self._reviser = Reviser(cache, f"forecast {project.repo}")
        self._placed = Memo(depth=3)
        self.memo = Memo(depth=4)
        """For whatever is worked out about this project."""
        self.edits = Edits(project, journal.file.parent)
        self.forecaster = Forecaster(Path(project.repo), cache)
        self._fetch_problems: list[str] = []
        self._fetching_since = math.inf

    @property
    def id(self) -> int:
        return self._open().id

    @property
    def repository(self) -> Repository:
        return self._open().repository

    @property
    def hosting(self) -> Hosting:
        return self._open().hosting

    def ids(self) -> list[int]:
        """Needs no repository, so that verdicts and orders work while it is out of reach."""
        try:
            return [self.id]
        except LanddeskError:
            return ids_named(self._journal, self.project.name)

    def task_branches(self) -> set[str]:
        patterns = (f"refs/heads/{BRANCH_PREFIX}*", f"refs/**/remotes/*/{BRANCH_PREFIX}*")
        ask = partial(self.repository.git.text, "for-each-ref", "--format=%(refname)", *patterns)
        listing = self.repository.unless_changed("task branches", ask)
        return {BRANCH_PREFIX + ref.rpartition("/")[2] for ref in listing.splitlines()}

    def tasks_since(self, since: float) -> list[Task]:
        """Those whose state has changed since then. Like `ids`, it needs no repository."""
        try:
            found = list(self._open().records.tasks(since // 3600 * 3600).values())
        except LanddeskError:
            found = [task for id in self.ids() for task in self._tasks.of_project(id, since)]
        return [task for task in found if task.changed_at >= since]

    def has_path(self, path: str) -> bool:
        """Whether the checkout or any piece of work has this file or folder."""
        works = self.glance().works
        changed = (f"{file.path}/" for work in works for file in work.files)
        tracked = self.repository.git.run("rev-parse", "-q", "--verify", f"HEAD:{path}").out
        return bool(tracked) or any(file.startswith(f"{path}/") for file in changed)

    def glance(self) -> Look:
        return self.look(reads=False, forecasts=False)

    def plan(self) -> Plan:
        return plan_for(self.project, self.repository, self._cache, self.glance().trunk.head)

    def fetch(self, everything: bool = False) -> None:
        """Branches, then what the forge says of them: what is due, or `everything`."""
        with self._fetching:
            self._fetching_since = time.time()
            try:
                repository = self.repository
                self._fetch_problems = remotes.fetch_all(self._journal, self.project, repository)
            finally:
                self._fetching_since = math.inf
            self.hosting.poll(
                lambda: {w.head for w in self.glance().works if w.pushed and w.recent}, everything
            )

    def look(
        self,
        everything: bool = False,
        include: Collection[str] = (),
        read_now: Collection[str] = (),
        reads: bool = True,
        forecasts: bool = True,
    ) -> Look:
        """`everything` lifts the age limit; `include` lifts it for some names."""
        opened = self._open()
        records = opened.records
        with self._one_at_a_time:
            now = time.time()
            readings = records.readings()
            flagged = {finding.work for finding in records.findings()}
            # To the hour, so that one look's facts are the next one's.
            since = 0 if everything else (now - RECENT) // 3600 * 3600
            tasks = records.tasks(since)
            survey = opened.surveyor.survey(since, flagged.union(include), {*readings, *tasks})
            names = {*flagged, *include, *(work.name for work in survey.works)} - tasks.keys()
            tasks |= records.tasks_on(names)
            tasks = {name: task for name, task in tasks.items() if task.part != "replay"}
            for merged in entrants.merged_unpicked(opened.repository, self._cache, survey, tasks):
                tasks |= {t.branch: t for t in Races(self._tasks).overtake(merged).entrants}
            apart = entrants.kept_apart(opened.repository.git, survey, tasks)
            branches = [replace(w, recent=True) if w.name in include else w for w in apart]
            dropped = {name for name, task in tasks.items() if task.state == "dropped"}
            branches = [work for work in branches if work.pull or work.name not in dropped]
            works = task_work.with_tasks(opened.repository.git, survey, branches, tasks.values())
            opened.reader.close(
                readings.keys() - survey.passed_over - {work.name for work in works}
            )
            current = {w.name: r for w in works if (r := readings.get(w.name)) and r.covers(w)}
            settled = self._settling.settled(works, now)
            due = (settled if reads else set()).union(read_now) - current.keys()
            edits = (
                self.edits.among(opened.repository, survey, works, tasks, since)
                if forecasts
                else []
            )
            compared = {work.name: work for work in branches if work.recent and forecasts}
            scene = Scene(opened.repository, survey.graph, compared)
            merge = partial(self._forecast, survey, scene, edits, entrants_among(tasks))
            if unread := [work for work in works if work.name in due and work.fork]:
                # Merging is git's work and reading is Python's, so the two run side by side.
                with ThreadPoolExecutor(1) as pool:
                    merge = partial(pool.submit(merge).result)
                    current |= self._read(unread)
            found, outlook = merge()
            listed = {work.name for work in works}
            works += (edit.work for edit in edits if edit.work.name not in listed)
            if shared := tuple(task_work.shared_file_collisions(list(tasks.values()))):
                found = replace(found, collisions=(*found.collisions, *shared))
            shown = [work for work in works if work.recent]
            commits = [commit.id for work in shown for commit in work.commits]
            polled_at, poll_problem = opened.hosting.board.last_poll()
            slow = now - self._fetching_since > SLOW_FETCH_SECONDS
            look = Look(
                *(self.project, opened.id, survey.base, now, works, current),
                findings=records.findings(),
                forecast_by_entrant=found,
                lines=Lines(self._cache, scene, outlook.scene),
                live=outlook.added,
                pushed_base=survey.pushed_base,
                proofs=records.proofs(opened.repository, self._cache, shown),
                tasks=tasks,
                older=survey.passed_over.union(w.name for w in works if not w.recent).difference(
                    edit.work.name for edit in edits
                ),
                problems=[
                    *(self._fetch_problems or [_SLOW_FETCH] * slow),
                    *filter(None, [poll_problem]),
                ],
                pulls=survey.pulls,
                closed_pulls=records.closed_pulls(commits),
                buried=records.buried_secrets(commits),
                judgements=records.judgements(shown),
                polled_at=polled_at,
                memo=self.memo,
                placed=self._placed,
            )
            if forecasts:
                self._placed.keep_only({work.name for work in shown})
            races = keep_score(self._tasks, look)
            return replace(look, races=races) if races else look

    def reading_of(self, work: str) -> Reading | None:
        return self._open().records.readings().get(work)

    def read_range(self, start: str, end: str) -> tuple[list[Finding], list[Unread]]:
        return self._open().reader.read_range(start, end)

    def span(self, start: str, end: str) -> tuple[str, str]:
        """What `end` adds since it left `start`, as a pull request would show it."""
        commits = []
        for revision in (start, end):
            if not (commit := self.repository.commit(revision or "HEAD")):
                raise BadInput(f"{revision} is not a commit in {self.project.name}.")
            commits.append(commit)
        # When `end` is the older of the two, the change is the way back to it.
        shared = history.common_ancestor(self.repository.git, commits)
        first = shared if shared and shared != commits[1] else commits[0]
        return first, commits[1]

    def request_behind(self, work: Work) -> str:
        """The first commit's message is the nearest thing a branch has to what was asked."""
        return history.message(self.repository.git, work.commits[-1].id)

    def _open(self) -> _Opened:
        with self._opening:
            if self._opened is None or not self._opened.repository.intact:
                repository = Repository(Path(self.project.repo))
                number = project_id(
                    self._journal, repository.git_dir, self.project.name, repository.commit
                )
                board = Board(self._journal, number)
                journal, cache, project = self._journal, self._cache, self.project
                reader = Reader(journal, cache, repository.git, number, switched_off(project))
                are_edited = self.edits.worktrees.are_edited
                self._opened = _Opened(
                    repository,
                    number,
                    Surveyor(project, repository, journal, cache, board, are_edited),
                    reader,
                    Records(project, number, journal, reader),
                    Hosting(project, repository, journal, board),
                )
            return self._opened

    def _read(self, works: Sequence[Work]) -> dict[str, Reading]:
        reader = self._open().reader
        # Git loads several changes at once; they are recorded in order, so ids are predictable.
        with ThreadPoolExecutor(4) as pool:
            results = pool.map(reader.examine, works)
            return {
                w.name: reader.record(w, found) for w, found in zip(works, results, strict=True)
            }

    def _forecast(
        self, survey: Survey, scene: Scene, edits: Sequence[Edited], races: Mapping[str, str]
    ) -> tuple[Forecast, Outlook]:
        if not (scene.works or edits):
            return NO_FORECAST, Outlook()
        rules = merge_rules(scene.repository, dict(survey.settings))
        known = self._reviser.forecast(scene, rules, races)
        return known, self.forecaster.outlook(edits, Grounds(scene, known, rules, races))


def projects_by_id(lookouts: Iterable[Lookout]) -> dict[int, Project]:
    return {id: lookout.project for lookout in lookouts for id in lookout.ids()}
