"""Finds which bumps can be kept, in few runs of the checks."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from itertools import chain

from bot.checks.standing import Standing
from bot.git.repository import Repository
from bot.runner.room_git import fields
from bot.runner.threads import in_thread
from bot.upgrades.bump import Bump
from bot.upgrades.candidates import Candidates
from bot.upgrades.choosing import together
from bot.upgrades.workshop import Failed, Missing
from bot.wording import listed

Check = Callable[[str, Sequence[str]], Awaitable[Standing]]


@dataclass(frozen=True)
class Dropped:
    bump: Bump
    why: str
    """One line."""
    output: str = ""
    """The end of it, masked."""
    broke: bool = False
    """The checks spoke against it. Anything else may be a passing mishap."""


@dataclass(frozen=True)
class Applied:
    head: str
    """The start, when nothing was kept."""
    kept: tuple[Bump, ...] = ()
    dropped: tuple[Dropped, ...] = ()
    note: str = ""
    """That the start is red, or that the bumps are untested."""


class _Broke(Failed):
    """The checks spoke against these bumps, not their package manager."""


class _StartIsRed(Exception):
    pass


class Search:
    """The head only ever moves to a commit that was checked."""

    def __init__(
        self,
        repository: Repository,
        candidates: Candidates,
        start: str,
        check: Check,
        doing: Callable[[str], Awaitable[None]],
    ) -> None:
        self._git, self._candidates = repository.git, candidates
        self._check, self._doing = check, doing
        self._start = self._head = start
        self._kept: list[Bump] = []
        self._dropped: list[Dropped] = []
        self._at_start: dict[tuple[str, ...], Standing] = {}
        self._note = ""

    async def run(self, bumps: Sequence[Bump]) -> Applied:
        groups = together(bumps)
        try:
            if patches := [group for group in groups if group[0].size == "patch"]:
                await self._sift(patches)
            for minor in groups[len(patches) :]:
                await self._sift([minor])
        except _StartIsRed as red:
            return Applied(self._start, note=str(red))
        return Applied(self._head, tuple(self._kept), tuple(self._dropped), self._note)

    async def _sift(self, groups: list[list[Bump]], known: Failed | None = None) -> bool:
        """Whether all were kept. `known` says how these very bumps fail on the head."""
        bumps = list(chain(*groups))
        if not (failure := known or await self._attempt(bumps)):
            return True
        one_manager = len({bump.file for bump in bumps}) == 1
        if len(groups) == 1 or (isinstance(failure, Missing) and one_manager):
            broke = isinstance(failure, _Broke)
            self._dropped += [Dropped(bump, str(failure), failure.output, broke) for bump in bumps]
        else:
            innocent = await self._sift(groups[: len(groups) // 2])
            # A manager's complaint may be about taking them all at once, so it is asked again.
            repeats = innocent and isinstance(failure, _Broke)
            await self._sift(groups[len(groups) // 2 :], failure if repeats else None)
        return False

    async def _attempt(self, bumps: list[Bump]) -> Failed | None:
        names = listed(list(dict.fromkeys(bump.name for bump in bumps)))
        await self._doing(f"Bumping {names}")
        try:
            tree = await self._candidates.tree(self._head, bumps)
            if await self._changes(self._head, tree):
                is_patch = bumps[0].size == "patch"
                parent, held = (
                    (self._start, self._kept + bumps) if is_patch else (self._head, bumps)
                )
                commit = await in_thread(self._candidates.commit, tree, parent, held)
                await self._examine(commit, names)
                self._head = commit
            elif self._head == self._start:
                raise Failed("It is at that version already.")
        except Failed as failure:
            return failure
        self._kept += bumps
        return None

    async def _examine(self, commit: str, names: str) -> None:
        # Which checks apply depends on the paths, and the start must face the same ones.
        paths = await self._changes(self._start, commit)
        if paths not in self._at_start:
            await self._doing("Checking the start")
            self._at_start[paths] = await self._check(self._start, paths)
        before = self._at_start[paths]
        if before.result == "red":
            red = listed([o.name for o in before.outcomes if o.required and o.result == "red"])
            raise _StartIsRed(f"Nothing was bumped, since the start is already red: {red}.")
        await self._doing(f"Checking {names}")
        after = await self._check(commit, paths)
        ran = {outcome.name for outcome in before.outcomes if outcome.result != "unknown"}
        for outcome in (outcome for outcome in after.outcomes if outcome.required):
            if outcome.result == "red":
                raise _Broke(f"{outcome.name} went red.", outcome.output)
            if outcome.result == "unknown" and outcome.name in ran:
                raise _Broke(f"{outcome.name} no longer runs: {outcome.reason}", outcome.output)
        self._note = ""
        if not any(outcome.result == "green" for outcome in after.outcomes):
            self._note = f"The bumps are untested. {after.reason or 'No checks apply to them.'}"

    async def _changes(self, old: str, new: str) -> tuple[str, ...]:
        command = ("diff-tree", "-r", "-z", "--name-only", "--no-renames", old, new)
        return tuple(fields(await in_thread(self._git.raw, *command)))
