"""The project's own checkout, which agents share with each other and with people."""

import os
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from bot.config.settings import Project
from bot.errors import LanddeskError
from bot.git.repository import Repository
from bot.runner import given
from bot.runner.committing import git_variables, install_hooks
from bot.runner.git_folder import GitFolder
from bot.runner.paths import delete, write_whole
from bot.runner.room import Room
from bot.runner.room_git import RoomGit, as_paths, fields
from bot.runner.runner import Runner
from bot.runner.threads import in_thread
from bot.runner.uncommitted import Uncommitted
from bot.runner.workspace import explained, given_ref, mounts
from bot.wording import listed

_STATUS = "git --no-optional-locks status --porcelain -z -uall --no-renames --ignore-submodules"
_COMMIT = """
cat > "$TMPDIR/paths"
export GIT_LITERAL_PATHSPECS=1
only() { git "$@" --pathspec-file-nul --pathspec-from-file="$TMPDIR/paths"; }
# Another agent, or a person, may hold the index for a moment.
for try in 1 2 3 4 5 6 7 8 9 10; do
  git update-index -z --add --remove --stdin < "$TMPDIR/paths" 2> "$TMPDIR/why" &&
    only commit -q --only -m "$1" >> "$TMPDIR/why" 2>&1 && exit
  grep -q 'lock' "$TMPDIR/why" || break
  sleep 0.$try
done
cat "$TMPDIR/why" >&2
exit 1
"""


class SharedCheckout:
    def __init__(
        self, runner: Runner, repository: Repository, project: Project, folder: Path, task: str
    ) -> None:
        self._runner, self._repository, self._project = runner, repository, project
        self._folder, self._task = folder.resolve(), task
        self._hooks, self._record = self._folder / "hooks", self._folder / "prepared.json"
        self._uncommitted = Uncommitted(repository.folder, self._folder)

    @property
    def room(self) -> Room:
        try:
            git = GitFolder.load(self._record.read_text())
        except FileNotFoundError:
            raise LanddeskError(f"The checkout is not prepared for {self._task}.") from None
        worktrees = tuple(git.worktrees_inside())
        return Room(
            git.checkout,
            self._folder / "home",
            writable=(git.common, git.own),
            readable=(self._hooks, *git.protected, *mounts(self._project)),
            hidden=worktrees,
            env=git_variables(self._hooks, git.own),
            patrol=partial(git.patrol, worktrees),
        )

    async def prepare(self, start: str) -> None:
        """The checkout stays at whatever commit it is on."""
        with explained("prepare the checkout"):
            await in_thread(self._prepare)

    async def give(self, commit: str) -> str:
        commit = await in_thread(given.pin, self._repository, self._task, commit)
        return given_ref(self._task, commit)

    async def commit_leftovers(self, message: str, paths: Sequence[str]) -> None:
        if not paths:
            return
        top = self._repository.folder
        named = {os.path.relpath(top / path, top) for path in paths}  # noqa: ASYNC240 (no I/O)
        git = RoomGit(self._runner, await in_thread(lambda: self.room))
        named -= (await in_thread(self._uncommitted.others)).keys()
        # Only whole names count: a folder would take in other people's files.
        entries = fields(await git.script(_STATUS))
        changed = [entry[3:] for entry in entries if entry[3:] in named and entry[:2] != "AD"]
        if changed:
            await git.script(_COMMIT, message, stdin=as_paths(changed))

    async def collect(self) -> str:
        return await in_thread(given.resolve, self._repository, "HEAD")

    async def left_behind(self, others: Collection[str]) -> str:
        with explained("look at the checkout"):
            left = [
                path for path in await in_thread(self._uncommitted.end_turn) if path not in others
            ]
        return f"changed while it worked, and not committed: {listed(left)}" if left else ""

    async def remove(self) -> bool:
        """The work is in the checkout, so the task's own folder never holds any."""
        with explained("remove the task's folder"):
            await in_thread(delete, self._folder)
            await in_thread(given.unpin, self._repository, self._task)
        return True

    def _prepare(self) -> None:
        self._runner.containment()
        if self._record.exists():  # The bot may have died while an agent ran.
            earlier = GitFolder.load(self._record.read_text())
            earlier.patrol(earlier.worktrees_inside())
        git = GitFolder.survey(self._repository)
        git.refuse_symlinks()
        install_hooks(self._hooks, self._task)
        write_whole(self._record, git.saved())
        self._uncommitted.begin_turn()
