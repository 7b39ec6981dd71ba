"""What uncommitted edits add to the forecast of the committed heads."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bot.forecast.collisions import NO_FORECAST, Collision, Forecast, Unknown
from bot.forecast.lines import Scene
from bot.forecast.revising import Reviser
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
    failed: bool = False
    """Git may do better next time."""


@dataclass(frozen=True)
class Grounds:
    """What an outlook follows from, besides the edits."""

    committed: Scene
    known: Forecast
    rules: str
    races: Mapping[str, str]


class Forecaster:
    """Stand-ins go to an overlay of their own, which the judge and the checks cannot read."""

    def __init__(self, folder: Path, cache: Cache) -> None:
        self._folder, self._reviser = folder, Reviser(cache, f"outlook {folder}")
        self._repository: Repository | None = None
        self._stored: dict[str, int] = {}
        self._one_at_a_time = threading.Lock()
        self._last: tuple[Sequence[Edited], Grounds | None, Outlook] = (), None, Outlook()
        self._wanted: tuple[Sequence[Edited], Grounds] | None = None
        self.cue: Callable[[], object] | None = None
        """The running bot puts here what calls `catch_up`, so that no look waits on a save."""

    def outlook(self, edits: Sequence[Edited], grounds: Grounds) -> Outlook:
        """Never behind a commit. With a `cue`, it may be a moment behind a save."""
        before, its_grounds, last = self._last
        if (before, its_grounds) == (edits, grounds) and not last.failed:
            return last
        if self.cue and (its_grounds, _works(before)) == (grounds, _works(edits)):
            self._wanted = edits, grounds
            self.cue()
            return last
        with self._one_at_a_time:
            self._wanted = None
            return self._renewed(edits, grounds)

    def catch_up(self) -> bool:
        """True if the outlook has changed."""
        with self._one_at_a_time:
            wanted, self._wanted = self._wanted, None
            edits, grounds, last = self._last
            if not wanted or wanted[1] != grounds:
                return False
            added = self._renewed(*wanted).added
            # An edit that leaves a collision standing may still have moved its lines.
            moved = {edit.work.name for edit in wanted[0] if edit not in edits}
            return added != last.added or not moved.isdisjoint(added.by_work)

    def _renewed(self, edits: Sequence[Edited], grounds: Grounds) -> Outlook:
        readable = [edit for edit in edits if not edit.snapshot.problem]
        doubts = [_doubt(e.work, e.snapshot.problem) for e in edits if e.snapshot.problem]
        found, scene = NO_FORECAST, None
        try:
            if readable:
                scene = self._scene(readable, grounds.committed)
                found = self._forecast(scene, readable, grounds.rules, grounds.races)
        except GitError as error:
            found = replace(found, unknown=tuple(_doubt(e.work, str(error)) for e in readable))
        collisions = tuple(_additions(found.collisions, grounds.known, readable, scene))
        added = Forecast(collisions, (*doubts, *found.unknown))
        outlook = Outlook(added, scene, failed=bool(found.unknown))
        self._last = edits, grounds, outlook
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
        found = self._reviser.forecast(scene, rules, races, focus)
        doubts = {
            name: _doubt(scene.works[name], doubt.reason)
            for doubt in found.unknown
            for name in edited.intersection((doubt.a, doubt.b))
        }
        return replace(NO_FORECAST, collisions=found.collisions, unknown=tuple(doubts.values()))


def _works(edits: Sequence[Edited]) -> list[Work]:
    return [edit.work for edit in edits]


def _doubt(work: Work, reason: str) -> Unknown:
    """It is that work's alone, so that nobody else's row waits on it."""
    reason = f"its uncommitted edits are unknown, since {reason}"
    return Unknown(work.name, work.target.name, reason, with_base=True, uncommitted=True)


def _additions(
    found: Sequence[Collision], known: Forecast, edits: Sequence[Edited], scene: Scene | None
) -> Iterator[Collision]:
    """An edit can widen a committed collision. Only a commit can end it."""
    edited = {edit.work.name: edit.snapshot.paths for edit in edits}
    before = {c.sides: c for name in edited for c in known.by_work.get(name, ())}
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
