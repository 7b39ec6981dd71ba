"""Makes a commit that holds some bumps, and verifies that it holds nothing worse."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bot.config.settings import Project
from bot.git.program import Git
from bot.git.repository import Repository
from bot.journal.cache import Cache
from bot.packages import inventory
from bot.runner.committing import IDENTITY, TRAILER
from bot.runner.runner import Runner
from bot.runner.threads import in_thread
from bot.runner.throwaway import throwaway
from bot.upgrades import manifests
from bot.upgrades.bump import Bump
from bot.upgrades.job import Job, Move
from bot.upgrades.managers import MANAGERS
from bot.upgrades.need import Need
from bot.upgrades.tree import MALFORMED, Tree
from bot.upgrades.versions import parsed
from bot.upgrades.workshop import Failed, Workshop
from bot.wording import counted

_FORMAT = re.compile(r"^(?: {0,4}\"?lockfileVersion\W+\d+|go \d+\.\d+)", re.MULTILINE)
"""What a bump must leave as it is, since everybody's tools depend on it."""


@dataclass(frozen=True)
class _State:
    tree: Tree
    needs: dict[str, list[Need]]


class Candidates:
    """Its commits are real objects that no ref names, since checks can be given no others."""

    def __init__(
        self, runner: Runner, repository: Repository, project: Project, folder: Path, task: str
    ) -> None:
        self._runner, self._repository, self._project = runner, repository, project
        self._folder, self._task = folder, task
        self._git = Git(repository.folder, IDENTITY)

    async def tree(self, parent: str, bumps: Sequence[Bump]) -> str:
        """The parent's tree with the bumps made. Raises Failed."""
        before = await in_thread(self._state, parent, bumps)
        moves: dict[str, list[Move]] = {}
        for bump in bumps:
            if found := _moves(bump, before.needs[bump.file]):
                moves.setdefault(bump.file, []).extend(found)
        kept = set(moves)
        if not kept:
            return parent + "^{tree}"
        where = self._runner, self._repository, self._project, parent, self._folder / "room"
        async with throwaway(*where) as room:
            # One home for every attempt, so that nothing is downloaded twice.
            room = replace(room, home=self._folder / "home")
            shop = Workshop(self._runner, room, self._project.check_minutes)
            for lock in await in_thread(_in_order, before.tree, list(moves)):
                await MANAGERS[manifests.kind(lock)](
                    Job(shop, before.tree, lock, moves[lock], kept)
                )
            tree = await shop.collect(self._git, parent, kept)
        after = await in_thread(self._state, tree, bumps)
        for lock in moves:
            await in_thread(_verify, lock, moves[lock], before, after)
        return tree

    def commit(self, tree: str, parent: str, bumps: Sequence[Bump]) -> str:
        names = {bump.name for bump in bumps}
        subject = f"Bump {bumps[0].name} to {bumps[0].wanted}"
        if len({(bump.name, bump.wanted) for bump in bumps}) > 1:
            subject = f"Take patch releases of {counted(len(names), 'dependency', 'dependencies')}"
        body = "\n".join(f"- {bump} in {bump.file}" for bump in bumps)
        message = f"{subject}\n\n{body}\n\n{TRAILER}: {self._task}\n".encode()
        command = ("commit-tree", "--no-gpg-sign", "-p", parent, tree)
        return self._git.text(*command, stdin=message).strip()

    def _state(self, revision: str, bumps: Sequence[Bump]) -> _State:
        git = self._repository.git
        locked, tree = inventory.read(git, revision, Cache(self._runner.state)), Tree(git, revision)
        needs = {}
        for lock in {bump.file for bump in bumps}:
            if lock not in locked.files or not manifests.kind(lock):
                raise Failed(f"{lock} is gone, or could not be read.")
            try:
                needs[lock] = manifests.needs(tree, locked, lock)
            except MALFORMED as error:
                raise Failed(f"A manifest of {lock} could not be read: {error}.") from None
        return _State(tree, needs)


def _moves(bump: Bump, needs: Sequence[Need]) -> list[Move]:
    """Empty when it is there already. An earlier bump may have taken it part of the way."""
    current, wanted = parsed(bump.ecosystem, bump.current), parsed(bump.ecosystem, bump.wanted)
    if not current or not wanted or current.step_to(wanted) == "major":
        raise Failed("Only patches and minors are bumped.")
    on_the_way = [
        n for n in needs if n.package.name == bump.name and current <= n.version <= wanted
    ]
    if not on_the_way:
        raise Failed(f"{bump.file} no longer locks {bump.name} {bump.current}.")
    return [Move(need, wanted) for need in on_the_way if need.version != wanted]


def _in_order(tree: Tree, locks: list[str]) -> list[str]:
    """A requirements file that is compiled against others comes after them."""

    def leaned_on(lock: str) -> int:
        named = re.findall(r"-[cr] (\S+)", tree.text(lock))
        return len({*map(posixpath.basename, named)} & {*map(posixpath.basename, locks)})

    return sorted(locks, key=leaned_on)


def _verify(lock: str, moves: Sequence[Move], before: _State, after: _State) -> None:
    old, new = (_FORMAT.findall(state.tree.text(lock)) for state in (before, after))
    if old and new and old[0] != new[0]:
        raise Failed(f"It would change {lock} from {old[0]} to {new[0]}.".replace('"', ""))
    wanted = {move.need: move.wanted for move in moves}
    now: dict[tuple[str, str, str], list[Need]] = {}
    for need in after.needs[lock]:
        now.setdefault((need.mention.manifest, need.mention.name, need.mention.before), []).append(
            need
        )
    for need in before.needs[lock]:
        mention = need.mention
        got = [n.version for n in now.get((mention.manifest, mention.name, mention.before), [])]
        if need in wanted and wanted[need] not in got:
            instead = got[0].text if got else "nothing"
            raise Failed(f"{lock} got {instead} for {mention.name}, not {wanted[need].text}.")
        if got and all(need.version.step_to(version) == "major" for version in got):
            raise Failed(f"It would take {mention.name} from {need.version.text} to {got[0].text}.")
