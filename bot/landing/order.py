"""An order in which work merges cleanly, and what keeps the rest out of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from bot.checks.check import digest
from bot.desk.look import Look
from bot.desk.lookout import Lookout
from bot.desk.row import Row, Tier
from bot.desk.tiers import where
from bot.forecast.collisions import Collision
from bot.git.merges import merge_rules
from bot.git.program import GitError
from bot.git.repository import git_version
from bot.journal.cache import Cache
from bot.landing.merger import Merger, merging
from bot.landing.readiness import in_turn, objection
from bot.wording import listed
from bot.work.piece import Work


@dataclass(frozen=True)
class Blocked:
    name: str
    by: Literal["piece", "base", "parent", "combination", "not-ready", "unknown"]
    reason: str
    blockers: Sequence[str] = ()
    paths: Sequence[str] = ()


@dataclass(frozen=True)
class Landing:
    order: Sequence[Work] = ()
    blocked: Sequence[Blocked] = ()

    @property
    def names(self) -> list[str]:
        return [work.name for work in self.order]


def landing(lookout: Lookout, look: Look, refusal: Callable[[Row], str] = objection) -> Landing:
    """Of every row that `refusal` has nothing against."""
    refused = {row.work.name: why for row in look.rows if (why := refusal(row))}
    rows = [row for row in look.rows if row.work.name not in refused]
    repository = lookout.repository
    found = _ordered(lookout, rows, merge_rules(repository, repository.settings()))
    unready = (Blocked(name, "not-ready", why) for name, why in refused.items())
    return Landing(found.order, [*found.blocked, *unready])


def ready_tier(lookout: Lookout, rows: Sequence[Row]) -> Landing:
    """Starts no git when warm: other merge rules show as other collisions, which are in the key."""
    ready = [row for row in rows if row.tier == Tier.READY and row.work.files]
    return _ordered(lookout, ready, git_version()) if ready[1:] else Landing()


def _ordered(lookout: Lookout, rows: Sequence[Row], rules: str) -> Landing:
    facts = [(row.work, row.facts.collisions) for row in rows]
    found = lookout.memo.of("landing", partial(_in_order, lookout, rows, rules), facts, rules)
    if any(one.by == "unknown" for one in found.blocked):
        lookout.memo.forget("landing")
    return found


def _in_order(lookout: Lookout, rows: Sequence[Row], rules: str) -> Landing:
    if not (rows := in_turn(rows)):
        return Landing()
    names = {row.work.name for row in rows}
    facts = [
        (w.name, w.head, w.parent, w.target.name, w.target.head) for w in (r.work for r in rows)
    ]
    clashes = [(c.a, c.b, c.paths) for row in rows for c in _clashes(row, names)]
    key = rules, digest([facts, clashes])
    fresh: list[Blocked] = []

    def compute(_: object) -> dict[tuple[str, str], object]:
        with merging(lookout.repository) as merger:
            fresh.extend(_left_out(merger, rows))
        return {} if any(b.by == "unknown" for b in fresh) else {key: list(map(vars, fresh))}

    stored = Cache(lookout.hosting.journal.file.parent).through("landing", [key], compute)
    blocked = fresh or [Blocked(**one) for one in stored[key]]
    left_out = {one.name for one in blocked}
    return Landing([row.work for row in rows if row.work.name not in left_out], blocked)


def _left_out(merger: Merger, rows: Sequence[Row]) -> list[Blocked]:
    """Each piece is merged onto those before it that went into the same branch."""
    tips = {row.work.target.name: row.work.target.head for row in rows}
    landed: set[str] = set()
    blocked = []
    for row in rows:
        name, target = row.work.name, row.work.target.name
        found = _known_obstacle(row, landed) or _merged(merger, tips[target], row.work)
        if isinstance(found, Blocked):
            blocked.append(found)
        else:
            tips[target] = found
            landed.add(name)
    return blocked


def _known_obstacle(row: Row, landed: set[str]) -> Blocked | None:
    """What the forecast of pairs has found needs no second merge."""
    name, parent = row.work.name, row.work.parent
    if parent and parent not in landed:
        return Blocked(name, "parent", f"its parent {parent} is left out", [parent])
    clashes = _clashes(row, landed)
    with_base = [clash for clash in clashes if clash.with_base]
    if not (clashes := with_base or clashes):
        return None
    rivals = sorted(clash.other_than(name) for clash in clashes)
    paths = sorted({path for clash in clashes for path in clash.paths})
    reason = f"conflicts with {listed(rivals)} in {where(paths, 1)}"
    return Blocked(name, "base" if with_base else "piece", reason, rivals, paths)


def _merged(merger: Merger, tip: str, work: Work) -> str | Blocked:
    try:
        commit, paths = merger.merge(tip, work.head)
    except GitError as error:
        return Blocked(work.name, "unknown", f"git could not merge it: {error}")
    reason = f"merges with each piece before it, but not with all of them, in {where(paths, 1)}"
    return commit or Blocked(work.name, "combination", reason, [], paths)


def _clashes(row: Row, among: set[str]) -> list[Collision]:
    name = row.work.name
    return [c for c in row.facts.collisions if c.with_base or c.other_than(name) in among]
