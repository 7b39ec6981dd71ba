"""What uncommitted edits add to the forecast of the committed heads."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bot.forecast.collisions import NO_FORECAST, Collision, Forecast, Unknown, forecast
from bot.forecast.conflicts import Conflicts
from bot.forecast.lines import Scene
from bot.git import history
from bot.git.history import Graph
from bot.git.program import GitError
from bot.git.repository import Repository
from bot.journal.cache import Cache
from bot.live.edits import Edited
from bot.work.piece import Work

_MOST_STORED_BYTES = 256 * 2**20
_BYTES_ON_DISK = 32 * 2**10
"""About what the few loose objects of even the smallest snapshot take."""


@dataclass(frozen=True)
class Outlook:
    added: Forecast = NO_FORECAST
    scene: Scene | None = None


class Forecaster:
    """Stand-ins go to an overlay of their own, which the judge and the checks cannot read."""

    def __init__(self, folder: Path, cache: Cache) -> None:
        self._folder, self._cache = folder, cache
        self._repository: Repository | None = None
        self._stored: dict[str, int] = {}
        self._last: tuple[object, Outlook] = None, Outlook()

    def outlook(
        self,
        edits: Sequence[Edited],
        committed: Scene,
        known: Forecast,
        rules: str,
        races: Mapping[str, str],
    ) -> Outlook:
        facts = (edits, committed.works, known, rules, races)
        if facts == self._last[0]:
            return self._last[1]
        readable = [edit for edit in edits if not edit.snapshot.problem]
        doubts = [_doubt(e.work, e.snapshot.problem) for e in edits if e.snapshot.problem]
        found, scene = NO_FORECAST, None
        try:
            if readable:
                scene = self._scene(readable, committed)
                found = self._forecast(scene, readable, rules, races)
        except GitError as error:
            found = replace(found, unknown=tuple(_doubt(e.work, str(error)) for e in readable))
        collisions = tuple(_additions(found.collisions, known, readable, scene))
        outlook = Outlook(
            replace(found, collisions=collisions, unknown=(*doubts, *found.unknown)), scene
        )
        self._last = None if found.unknown else facts, outlook
        return outlook

    def _scene(self, edits: Sequence[Edited], committed: Scene) -> Scene:
        repository = self._holding(edits)
        git, known = repository.git, committed.graph.commits
        works = {name: work for name, work in committed.works.items() if work.fork}
        stand_ins = [edit.snapshot.commit for edit in edits]
        oldest = [c.id for c in known.values() if not any(p in known for p in c.parents)]
        tips = [*stand_ins, *(edit.work.target.head for edit in edits)]
        tips += (head for work in works.values() for head in (work.head, work.target.head))
        graph = Graph(git, tips, history.common_ancestor(git, [*stand_ins, *oldest]))
        for edit, head in zip(edits, stand_ins, strict=True):
            fork = next(iter(graph.merge_bases(head, edit.work.target.head)), "")
            problem = "" if fork else f"it shares no history with {edit.work.target.name}"
            works[edit.work.name] = replace(
                edit.work, head=head, fork=fork, dirty=True, problem=problem
            )
        return Scene(repository, graph, works)

    def _holding(self, edits: Sequence[Edited]) -> Repository:
        """An overlay that has grown too large is left to go with the last look that uses it."""
        full = sum(self._stored.values()) > _MOST_STORED_BYTES
        if full or not (self._repository and self._repository.intact):
            self._repository, self._stored = Repository(self._folder), {}
        for snapshot in (edit.snapshot for edit in edits):
            if snapshot.commit not in self._stored:
                unpack = ("-c", "core.fsync=none", "unpack-objects", "-q")
                self._repository.git.raw(*unpack, stdin=snapshot.pack)
                self._stored[snapshot.commit] = len(snapshot.pack) + _BYTES_ON_DISK
        return self._repository

    def _forecast(
        self, scene: Scene, edits: Sequence[Edited], rules: str, races: Mapping[str, str]
    ) -> Forecast:
        edited = {edit.work.name for edit in edits}
        # A parent's collisions tell which of its child's are only inherited.
        focus = edited.union(edit.work.parent for edit in edits)
        conflicts = Conflicts(scene.repository, self._cache, scene.graph, rules)
        works = list(scene.works.values())
        found = forecast(scene.repository.git, scene.graph, conflicts, works, races, focus)
        doubts = {
            name: _doubt(scene.works[name], doubt.reason)
            for doubt in found.unknown
            for name in edited.intersection((doubt.a, doubt.b))
        }
        return replace(NO_FORECAST, collisions=found.collisions, unknown=tuple(doubts.values()))


def _doubt(work: Work, reason: str) -> Unknown:
    """It is that work's alone, so that nobody else's row waits on it."""
    reason = f"its uncommitted edits are unknown, since {reason}"
    return Unknown(work.name, work.target.name, reason, with_base=True, uncommitted=True)


def _additions(
    found: Sequence[Collision], known: Forecast, edits: Sequence[Edited], scene: Scene | None
) -> Iterator[Collision]:
    """An edit can widen a committed collision. Only a commit can end it."""
    before = {collision.sides: collision for collision in known.collisions}
    edited = {edit.work.name: edit.snapshot.paths for edit in edits}
    for collision in found:
        old = before.get(collision.sides)
        paths = set(collision.paths).difference(old.paths if old else ())
        sides = [name for name in collision.works if name in edited]
        if not (scene and sides) or (old and not paths):
            continue
        sides = [name for name in sides if paths & edited[name]] or sides
        if old and old.is_own and not old.only_generated:
            collision = old.widened(collision)
        elif not (sides[1:] or collision.via_base or _is_stacked(collision, scene)):
            collision = replace(collision, gives_way=sides[0])
        yield replace(collision, uncommitted=tuple(sides))


def _is_stacked(collision: Collision, scene: Scene) -> bool:
    return any(scene.works[name].parent in collision.works for name in collision.works)
