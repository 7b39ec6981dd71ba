"""Which pieces of work have uncommitted edits, including those that have no commit yet."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from bot.config.settings import Project
from bot.git.history import Commit
from bot.git.program import Git
from bot.git.refs import Worktree
from bot.git.repository import Repository
from bot.live.worktrees import Worktrees
from bot.runner.clone_snapshots import kept_in
from bot.runner.snapshot import Snapshot
from bot.tasks.task import Task
from bot.work.branches import may_be_work
from bot.work.piece import Work
from bot.work.survey import Survey


@dataclass(frozen=True)
class Edited:
    work: Work
    snapshot: Snapshot


class Edits:
    def __init__(self, project: Project, state: Path) -> None:
        self._project, self._tasks_folder = project, state / "tasks"
        self.worktrees = Worktrees()
        self.cue: Callable[[], None] = lambda: None
        """The running bot puts here what starts a look."""

    def among(
        self,
        repository: Repository,
        survey: Survey,
        works: Sequence[Work],
        tasks: Mapping[str, Task],
        since: float,
    ) -> list[Edited]:
        found = {e.work.name: e for e in self._in_worktrees(repository, survey, works, since)}
        for work in works:
            if work.recent and (task := tasks.get(work.name)) and not task.signed_off:
                snapshot = kept_in(self._tasks_folder / task.name)
                if not snapshot.is_clean:
                    found[work.name] = Edited(work, snapshot)
        return list(found.values())

    def _in_worktrees(
        self, repository: Repository, survey: Survey, works: Sequence[Work], since: float
    ) -> Iterator[Edited]:
        owners = {work.worktree: work for work in works}
        taken = {survey.base.name, *survey.passed_over, *(work.name for work in works)}
        pieces = {}
        for tree in (tree for tree in repository.worktrees() if tree.linked):
            work = owners.get(tree.folder)
            name = tree.branch or tree.folder.name
            if not work and may_be_work(name, self._project):
                is_free = name not in taken or (name in survey.passed_over and bool(tree.branch))
                name = name if is_free else f"{tree.folder.parent.name}/{name}~worktree"
                taken.add(name)
                work = _begun(repository.git, survey, works, tree, name)
            if work and work.recent:
                pieces[tree] = work
        snapshots = self.worktrees.snapshots(list(pieces))
        for (tree, work), snapshot in zip(pieces.items(), snapshots, strict=True):
            if not snapshot.is_clean and (work.fork or _saved_since(tree, snapshot, since)):
                yield Edited(work, snapshot)


def _begun(
    git: Git, survey: Survey, works: Sequence[Work], tree: Worktree, name: str
) -> Work | None:
    """A worktree with no commit of its own. None if it stands on landed or forgotten commits."""
    parent = next((w for w in works if w.fork and any(c.id == tree.head for c in w.commits)), None)
    if not (parent or _is_within(git, tree.head, survey.base.head)):
        return None
    try:
        at = int((tree.folder / ".git").stat().st_mtime)
    except OSError:
        return None
    email = survey.settings.get("user.email", "")
    nothing = Commit(tree.head, "", [], email or "unknown", email, at, at, "")
    work = Work(name, tree.head, survey.base, (nothing,), "", tree.head)
    if parent:
        work = replace(work, parent=parent.name, target=parent.target)
    return replace(work, worktree=tree.folder, dirty=True)


@lru_cache(maxsize=1000)
def _is_within(git: Git, commit: str, tip: str) -> bool:
    return git.run("merge-base", "--is-ancestor", commit, tip).status == 0


def _saved_since(tree: Worktree, snapshot: Snapshot, since: float) -> bool:
    for path in snapshot.paths:
        # A deleted file leaves its time on the folder.
        for place in (tree.folder / path, *(tree.folder / path).parents):
            with suppress(OSError):
                if place.lstat().st_mtime >= since:
                    return True
                break
    return bool(snapshot.problem)
