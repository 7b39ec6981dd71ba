"""The bumps of one lockfile, for its package manager to make."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from bot.upgrades.need import Need
from bot.upgrades.tree import Tree, beside
from bot.upgrades.versions import Version, moved
from bot.upgrades.workshop import Failed, Workshop


@dataclass(frozen=True)
class Move:
    need: Need
    wanted: Version

    @property
    def name(self) -> str:
        return self.need.package.name

    def range(self) -> str:
        """What the manifest says afterwards."""
        mention = self.need.mention
        if (allowed := moved(self.need.package.ecosystem, mention.allowed, self.wanted)) is None:
            raise Failed(f"{mention.manifest} holds {self.name} to {mention.allowed}.")
        return allowed


@dataclass(frozen=True)
class Job:
    shop: Workshop
    tree: Tree
    lock: str
    moves: list[Move]
    kept: set[str]
    """The files and folders to read back. A manager adds those that it keeps in step."""
    _unedited: dict[str, bytes] = field(default_factory=dict)

    async def run(self, *argv: str, env: Mapping[str, str] | None = None) -> str:
        return await self.shop.run(beside(self.lock, "."), *argv, env=env)

    async def pin_then_relax(
        self, sign: str, *argv: str, env: Mapping[str, str] | None = None
    ) -> None:
        """The command locks an exact pin, and keeps that version when the range returns."""
        for allowed in (lambda move: sign + move.wanted.text, Move.range):
            await self.edit(allowed)
            await self.run(*argv, env=env)

    async def edit(self, allowed: Callable[[Move], str] = Move.range) -> None:
        """Gives each mention that range. A later edit replaces an earlier one."""
        edited: dict[str, bytes] = {}
        for move in self.moves:
            mention = move.need.mention
            path = mention.manifest
            if path not in self._unedited and allowed(move) != mention.allowed:
                self._unedited[path] = self.shop.written.get(path) or self.tree.content(path)
            if path in self._unedited:
                edited[path] = mention.rewritten(
                    edited.get(path, self._unedited[path]), allowed(move)
                )
        for path, content in edited.items():
            await self.shop.write(path, content)
        self.kept.update(edited)

    def keep_if_tracked(self, *names: str) -> bool:
        """Whether the project commits any of these files or folders, named from the lockfile."""
        tracked = {
            path
            for path in (beside(self.lock, name) for name in names)
            if any(f"{file}/".startswith(f"{path}/") for file in self.tree.files)
        }
        self.kept.update(tracked)
        return bool(tracked)
