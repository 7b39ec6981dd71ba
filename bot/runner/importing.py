"""Takes a clone's commits into the user's repository, as data that is checked first."""

import re
from collections.abc import Collection
from tempfile import TemporaryDirectory

from bot.errors import LanddeskError
from bot.git.program import Git, as_lines, decoded
from bot.git.refs import LOCAL, list_worktrees
from bot.git.repository import Repository
from bot.runner.room_git import RoomGit, fields
from bot.runner.store import Store
from bot.runner.workspace import task_refs
from bot.wording import listed

_EXPORT = """
head=$(git rev-parse --verify HEAD)
echo "$head"
{ echo "$head"; cat; } | git pack-objects -q --revs --delta-base-offset --stdout
"""
"""A head and a pack are all of a bundle. Git before 2.46 would fetch a real one without fsck."""


class BranchInUse(LanddeskError):
    """The commits were imported, but moving the branch would have spoiled a person's work."""

    def __init__(self, message: str, head: str, theirs: str, diverged: bool) -> None:
        super().__init__(message)
        self.head, self.theirs, self.diverged = head, theirs, diverged


async def export(git: RoomGit, given: list[str]) -> tuple[str, bytes]:
    answer = await git.script(_EXPORT, stdin=as_lines(f"^{commit}" for commit in given))
    head, _, pack = answer.partition(b"\n")
    if not re.fullmatch(rb"[0-9a-f]{40}|[0-9a-f]{64}", head):
        raise LanddeskError("The task's clone is damaged: it did not name its last commit.")
    return head.decode(), pack


def examine(store: Store, head: str, pack: bytes, copied: Collection[str]) -> bool:
    """Whether there are new commits. Raises unless they are sound.

    This happens beside the store, so they cannot lean on an object that the clone was not given.
    """
    with TemporaryDirectory(dir=store.folder) as quarantine:
        git = store.git(GIT_OBJECT_DIRECTORY=quarantine, GIT_ALTERNATE_OBJECT_DIRECTORIES="objects")
        checked = git.run("index-pack", "--stdin", "--strict", stdin=pack)
        if checked.status:
            raise LanddeskError(f"The task's commits were refused: {checked.complaint}")
        if git.run("cat-file", "-t", head).out != b"commit\n":
            raise LanddeskError(f"The task's commits were refused: {head[:12]} is not among them.")
        commits = git.raw("rev-list", head, "--not", "--glob=refs/given")
        if copied:
            names = ("diff-tree", "--stdin", "--no-commit-id", "-r", "-z", "-c", "--root")
            added = fields(git.raw(*names, "--name-only", "--diff-filter=A", stdin=commits))
            if leaked := sorted(set(added).intersection(copied)):
                raise LanddeskError(
                    f"The task's commits were refused: they hold {listed(leaked)}, "
                    "which the project copies in and git must never get."
                )
        return bool(commits)


class TaskBranch:
    """The user's landdesk/TASK. Beside it a ref records where the bot last put it."""

    def __init__(self, repository: Repository, task: str) -> None:
        self._git = Git(repository.folder)
        self._name = f"landdesk/{task}"
        self._refs = task_refs(task)

    def was_made(self) -> bool:
        return bool(self._at(self._refs + "placed"))

    def take(self, head: str, pack: bytes) -> None:
        """Every head that was ever imported stays reachable, however history is rewritten."""
        last = self._at(self._refs + "head")
        if head == last:
            return
        self._git.raw("index-pack", "--stdin", stdin=pack)
        updates = [f"update {self._refs}head {head}"]
        if last and not self._holds(head, last):
            updates.append(f"update {self._refs}replaced/{last[:12]} {last}")
        self._update(updates)

    def move(self, head: str) -> str:
        """Returns the head of the work, which may be a person's commit on top of `head`."""
        now, placed = self._at(LOCAL + self._name), self._at(self._refs + "placed")
        if head == placed:
            return now or head
        if now and now not in (head, placed):
            if self._holds(now, head):
                return now
            if not self._holds(head, now):
                raise self._in_use("has somebody else's commits", head, now, diverged=True)
        if now != head and any(tree.branch == self._name for tree in list_worktrees(self._git)):
            raise self._in_use("is checked out", head, now)
        was = now or "0" * len(head)
        self._update(
            [f"update {LOCAL}{self._name} {head} {was}", f"update {self._refs}placed {head}"]
        )
        return head

    def has(self, commits: Collection[str]) -> bool:
        """Whether all of these are safe in the user's repository."""
        beyond = ("rev-list", "-1", "--stdin", "--not", f"--glob={self._refs}*")
        found = self._git.run(*beyond, stdin=as_lines(commits))
        return not found.status and not found.out

    def _in_use(self, why: str, head: str, theirs: str, diverged: bool = False) -> BranchInUse:
        return BranchInUse(f"{self._name} {why}, so it was not moved.", head, theirs, diverged)

    def _at(self, ref: str) -> str:
        return decoded(self._git.run("rev-parse", "-q", "--verify", ref).out).strip()

    def _holds(self, tip: str, commit: str) -> bool:
        return self._git.run("merge-base", "--is-ancestor", commit, tip).status == 0

    def _update(self, updates: list[str]) -> None:
        command = ("update-ref", "--no-deref", "-m", "commit: collected by Landdesk", "--stdin")
        self._git.raw(*command, stdin=as_lines(updates))
