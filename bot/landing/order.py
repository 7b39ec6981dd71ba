"""An order in which work merges cleanly, and what keeps the rest out of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from bot.checks.check import digest
from bot.desk.look import Look
from bot.desk.lookout import Lookout
from bot.desk.tiers import Row, Tier, where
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
    if not (rows := in_turn(rows)):
        return Landing()
    names = {row.work.name for row in rows}
    facts = [
        (w.name, w.head, w.parent, w.target.name, w.target.head, _rivals(row, names))
        for row in rows
        for w in [row.work]
    ]
    key = rules, digest(facts)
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
        work = row.work
        if work.parent and work.parent not in landed:
            reason = f"its parent {work.parent} is left out"
            blocked.append(Blocked(work.name, "parent", reason, [work.parent]))
            continue
        try:
            merged = merger.merge(tips[work.target.name], work.head)
        except GitError as error:
            blocked.append(Blocked(work.name, "unknown", f"git could not merge it: {error}"))
            continue
        if merged.commit:
            tips[work.target.name] = merged.commit
            landed.add(work.name)
        else:
            blocked.append(_blame(row, landed, merged.paths))
    return blocked


def _blame(row: Row, landed: set[str], paths: list[str]) -> Blocked:
    name, base = row.work.name, row.work.target.name
    rivals = _rivals(row, landed)
    if base in rivals:
        return Blocked(name, "base", f"conflicts with {base} in {where(paths)}", [base], paths)
    if rivals:
        reason = f"conflicts with {listed(rivals)} in {where(paths)}"
        return Blocked(name, "piece", reason, rivals, paths)
    reason = f"merges with each piece before it, but not with all of them, in {where(paths)}"
    return Blocked(name, "combination", reason, [], paths)


def _rivals(row: Row, among: set[str]) -> list[str]:
    """Those that it conflicts with one to one, and its base if it does with that."""
    others = ((c.other_than(row.work.name), c.with_base) for c in row.facts.collisions)
    return sorted(name for name, is_base in others if is_base or name in among)
