"""A task's own clone. The bot never runs git in it, or follows a path in it, from outside."""

import json
from collections.abc import Collection, Sequence
from contextlib import aclosing
from dataclasses import asdict, dataclass
from pathlib import Path

from bot.config.settings import Project
from bot.errors import LanddeskError
from bot.git.program import GitError, decoded
from bot.git.repository import Repository
from bot.runner import clone_snapshots, given, importing, leftovers
from bot.runner.bubblewrap import seen_as
from bot.runner.clone_snapshots import CloneSnapshots
from bot.runner.committing import git_variables, install_hooks
from bot.runner.copies import copy_ignored
from bot.runner.paths import delete, exists, write_whole
from bot.runner.room import Room
from bot.runner.room_git import RoomGit
from bot.runner.runner import Runner
from bot.runner.setting_up import run_setup, share_installs
from bot.runner.store import Store
from bot.runner.threads import in_thread
from bot.runner.workspace import explained, given_ref, mounts

_TIPS = """
git rev-parse HEAD --all
git rev-parse -q --verify MERGE_HEAD || true
"""


@dataclass(frozen=True)
class _Prepared:
    start: str
    copied: list[str]
    set_up: dict[str, str]
    """The tracked files that set-up changed, as it left them."""


class PrivateClone:
    def __init__(
        self, runner: Runner, repository: Repository, project: Project, folder: Path, task: str
    ) -> None:
        self._runner, self._repository, self._project = runner, repository, project
        self._folder, self._task = folder.resolve(), task
        self._work, self._hooks = self._folder / "work", self._folder / "hooks"
        self._setup_home, self._record = self._folder / "setup-home", self._folder / "prepared.json"
        self._store = Store(repository, self._folder / "store", runner.state)
        self._branch = importing.TaskBranch(repository, task)

    @property
    def room(self) -> Room:
        names = self._work, seen_as(self._work, self._runner.state)
        return Room(
            self._work,
            self._folder / "home",
            writable=(self._setup_home,),
            readable=(self._store.objects, self._hooks, *mounts(self._project)),
            env=git_variables(self._hooks, *(name / ".git" for name in names)),
        )

    async def prepare(self, start: str) -> None:
        with explained("prepare the task's clone"):
            if await in_thread(exists, self._record):
                return
            # No agent has been here, since none starts before the record is written.
            start, copied = await in_thread(self._create, start)
            await self._git().script('git checkout -q -f -b "landdesk/$1" "$2"', self._task, start)
            set_up = {}
            if self._project.setup:
                await run_setup(self._runner, self._project, self.room, self._setup_home)
                set_up = await leftovers.set_aside(self._git())
            await in_thread(self._finish, _Prepared(start, copied, set_up))

    async def give(self, commit: str) -> str:
        with explained("give the task a commit"):
            await self._prepared()
            commit = await in_thread(given.pin, self._repository, self._task, commit)
            await in_thread(self._store.add, commit)
        ref = given_ref(self._task, commit)
        await self._git().script('git update-ref "$1" "$2"', ref, commit)
        return ref

    async def commit_leftovers(self, message: str, paths: Sequence[str]) -> None:
        prepared = await self._prepared()
        await leftovers.commit(self._git(), message, prepared.set_up, set(prepared.copied))

    async def collect(self) -> str:
        """Raises BranchInUse when a person has the branch checked out, or it has diverged."""
        prepared = await self._prepared()
        head, pack = await importing.export(self._git(), await in_thread(self._store.given))
        with explained("import the task's commits"):
            return await in_thread(self._import, prepared, head, pack)

    async def snapshots(self) -> CloneSnapshots:
        """They may be taken while the agent runs. Close the result."""
        prepared = await self._prepared()
        return await in_thread(
            CloneSnapshots, self._git(), self._store, prepared.copied, prepared.set_up
        )

    async def left_behind(self, others: Collection[str]) -> str:
        if not await self._holds_work():
            await in_thread((self._folder / clone_snapshots.FILE).unlink, missing_ok=True)
            return ""
        async with aclosing(await self.snapshots()) as snapshots:
            await snapshots.keep(await snapshots.take())
        what = "uncommitted files, a stash, another branch or a nested repository"
        return f"left work off its branch ({what}) in {self._work}"

    async def remove(self) -> bool:
        with explained("remove the task's clone"):
            if await in_thread(exists, self._record) and await self._holds_work():
                return False
            await in_thread(self._delete)
        return True

    async def discard(self) -> None:
        """Whatever it holds."""
        with explained("remove the task's clone"):
            await in_thread(self._delete)

    def _git(self) -> RoomGit:
        return RoomGit(self._runner, self.room)

    def _create(self, start: str) -> tuple[str, list[str]]:
        self._runner.containment()
        delete(self._folder)
        start = given.pin(self._repository, self._task, start)
        self._store.create(start, self._work)
        copied = copy_ignored(self._repository, self._project.copy, self._work)
        # A file that the commit tracks is no secret, and the checkout overwrites the copy.
        tracked = self._store.git().text("ls-tree", "-rz", "--name-only", start) if copied else ""
        copied = sorted(set(copied).difference(tracked.split("\0")))
        install_hooks(self._hooks, self._task, copied)
        self._setup_home.mkdir()
        return start, copied

    def _finish(self, prepared: _Prepared) -> None:
        # The bot's git ran with this HOME after set-up, and so may have run what set-up planted.
        delete(self.room.home)
        share_installs(self._setup_home, self.room.home)
        write_whole(self._record, json.dumps(asdict(prepared)))

    async def _prepared(self) -> _Prepared:
        try:
            return _Prepared(**json.loads(await in_thread(self._record.read_text)))
        except FileNotFoundError:
            raise LanddeskError(f"{self._task} has no clone in {self._folder}.") from None

    def _import(self, prepared: _Prepared, head: str, pack: bytes) -> str:
        has_commits = importing.examine(self._store, head, pack, prepared.copied)
        if not has_commits and not self._branch.was_made():
            return prepared.start
        self._branch.take(head, pack)
        return self._branch.move(head)

    async def _holds_work(self) -> bool:
        prepared = await self._prepared()
        if not await in_thread(exists, self._work):
            return False
        try:
            if await leftovers.exist(self._git(), prepared.set_up, prepared.copied):
                return True
            tips = decoded(await self._git().script(_TIPS)).split()
        except GitError:
            return True  # What cannot be read may still be somebody's work.
        return not await in_thread(self._branch.has, tips)

    def _delete(self) -> None:
        # The record goes first, so that a crash leaves nothing that looks prepared.
        self._record.unlink(missing_ok=True)
        delete(self._folder)
        given.unpin(self._repository, self._task)
