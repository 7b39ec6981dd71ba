"""A piece of work: one row on the desk."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from bot.git.history import Commit
from bot.work.branches import Trunk

_IN_PROGRESS = re.compile(r"\W*wip\b(?!-)|(fixup|squash|amend)!|.*[\[(]wip[\])]", re.IGNORECASE)
_DRAFT = re.compile(r"draft\s*:|[\[(]draft[\])]", re.IGNORECASE)


class ChangedFile(NamedTuple):
    path: str
    added: int
    removed: int


@dataclass(frozen=True)
class Work:
    name: str
    head: str
    target: Trunk
    commits: tuple[Commit, ...]
    """Newest first, without its parent's and without those that landed."""
    fork: str
    """Its merge base with the target. Empty when they share no history."""
    start: str
    """What it is sized and judged against."""
    files: tuple[ChangedFile, ...] = ()
    parent: str = ""
    shed: str = ""
    """The last commit that it should lose, because it landed as a copy or its parent rewrote it."""
    aliases: tuple[str, ...] = ()
    landed_commits: frozenset[str] = frozenset()
    pushed: bool = False
    diverged: bool = False
    """Its local and remote copies each have commits that the other lacks."""
    from_fork: bool = False
    pull: int = 0
    """The number of its open pull request."""
    link: str = ""
    worktree: Path | None = None
    dirty: bool = False
    recent: bool = True
    problem: str = ""
    """Why its change could not be worked out."""

    @property
    def holds_many(self) -> bool:
        """A pull request from one long-lived branch to another."""
        return not self.from_fork and self.name.startswith(f"pr{self.pull}/")

    @cached_property
    def owner(self) -> Commit:
        """Merging the base into somebody's branch does not make it yours; nor does a lint fix."""
        return min(self.commits, key=lambda c: (len(c.parents) > 1, c.author.endswith("[bot]")))

    @cached_property
    def moved_at(self) -> int:
        return self.commits[0].committed_at

    @cached_property
    def began_at(self) -> int:
        return min(commit.authored_at for commit in self.commits)

    @cached_property
    def added(self) -> int:
        return sum(file.added for file in self.files)

    @cached_property
    def removed(self) -> int:
        return sum(file.removed for file in self.files)

    @cached_property
    def lines(self) -> int:
        return self.added + self.removed

    @property
    def in_progress(self) -> str:
        """What shows that its author is still at it."""
        if self.dirty:
            return "uncommitted edits"
        return "last commit is WIP" if _IN_PROGRESS.match(self.commits[0].subject) else ""

    @property
    def rebase_command(self) -> str:
        """A plain rebase would replay the commits it should shed, and conflict on them."""
        return self.shed and f"git rebase --onto {self.parent or self.target.name} {self.shed[:9]}"

    @property
    def draft(self) -> bool:
        return bool(_DRAFT.match(self.commits[0].subject))

    @property
    def unfinished(self) -> bool:
        return bool(self.in_progress) or self.draft
