"""What the journal holds on a project's work. A part is read again only once it has changed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import partial

from bot.config.settings import Project
from bot.desk.proof import proofs
from bot.desk.row import Proof
from bot.forges.board import Board
from bot.git.repository import Repository
from bot.journal.cache import Cache
from bot.journal.database import Journal
from bot.journal.revisions import revisions
from bot.judge.findings import Finding, Findings
from bot.judge.judgements import Judgement, Judgements
from bot.judge.reader import Reader, Reading
from bot.memo import Memo
from bot.tasks.store import Tasks
from bot.tasks.task import BRANCH_PREFIX, Task
from bot.work.piece import Work


@dataclass(frozen=True)
class Records:
    project: Project
    id: int
    journal: Journal
    reader: Reader
    _memo: Memo = field(default_factory=partial(Memo, depth=3))

    def readings(self) -> dict[str, Reading]:
        return self._memo.of("readings", self.reader.readings, revisions(self.journal).readings)

    def findings(self) -> list[Finding]:
        read = partial(Findings(self.journal).in_states, self.id, "present")
        return self._memo.of("findings", read, revisions(self.journal).findings)

    def tasks(self, since: float) -> dict[str, Task]:
        """Those that changed since then, by branch."""
        read = partial(Tasks(self.journal).of_project, self.id, since)
        return self._fresh(self._memo.of("tasks", read, revisions(self.journal).tasks, since))

    def tasks_on(self, names: Collection[str]) -> dict[str, Task]:
        if not (branches := {name for name in names if name.startswith(BRANCH_PREFIX)}):
            return {}
        read = partial(Tasks(self.journal).on_branches, self.id, branches)
        return self._fresh(self._memo.of("older", read, revisions(self.journal).tasks, branches))

    def proofs(
        self, repository: Repository, cache: Cache, works: Sequence[Work]
    ) -> dict[str, Proof]:
        works = [work for work in works if work.files]
        read = partial(proofs, self.project, self.id, repository, self.journal, cache, works)
        return self._memo.of("proofs", read, revisions(self.journal).checks, works)

    def closed_pulls(self, commits: Sequence[str]) -> dict[str, int]:
        read = partial(Board(self.journal, self.id).closed_at, commits)
        return self._memo.of("closed", read, revisions(self.journal).pulls, commits)

    def buried_secrets(self, commits: Sequence[str]) -> list[Finding]:
        read = partial(Findings(self.journal).buried_secrets, self.id, commits)
        return self._memo.of("buried", read, revisions(self.journal).findings, commits)

    def judgements(self, works: Sequence[Work]) -> dict[str, Judgement]:
        stored, revision = Judgements(self.journal, self.id), revisions(self.journal).judgements
        read = partial(stored.at_heads, works, bool(self.project.judged))
        return self._memo.of("judgements", read, revision, stored.backlog(), works)

    def _fresh(self, tasks: Sequence[Task]) -> dict[str, Task]:
        """No revision follows the progress of those that are working."""
        working = [task.id for task in tasks if task.state == "working"]
        now = Tasks(self.journal).numbered(working) if working else []
        return {task.branch: task for task in (*tasks, *now)}
