"""A scorecard's arithmetic. Pure."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from bot.evals.calibration import FEWEST_FOR_A_RATE
from bot.evals.landings import Fate
from bot.evals.runs import FINISHED, Run
from bot.tasks.task import GOING

BILLINGS = ("billed", "plan", "unknown")


class Share(NamedTuple):
    some: int
    of: int

    @property
    def rate(self) -> float | None:
        return self.some / self.of if self.of >= FEWEST_FOR_A_RATE else None


class Cost(NamedTuple):
    """Of one kind of billing."""

    tasks: int
    """Those that landed with a wholly known cost of this kind."""
    per_landed: float | None
    with_lost: float | None
    lost_dollars: float


class Times(NamedTuple):
    """In seconds. The last two are each the median of its own part."""

    tasks: int = 0
    median: float | None = None
    slowest: float | None = None
    on_people: float | None = None
    on_agent: float | None = None


class Waiting(NamedTuple):
    tasks: int
    longest: float | None


@dataclass(frozen=True)
class Score:
    name: str
    costs: dict[str, Cost]
    landed_cost_unknown: int
    lost_cost_unknown: int
    """While there are any, `with_lost` is a lower bound."""
    started: int
    finished: int
    landed: Share
    reverted: int
    first_checks: Share
    first_ci: Share
    findings: int
    real: Share
    races: Share
    to_done: Times
    to_land: Times
    waiting_on_people: Waiting
    waiting_on_agent: Waiting


class Outside(NamedTuple):
    name: str
    landed: int
    reverted: int


def scorecard(runs: Iterable[Run], since: float, now: float) -> list[Score]:
    """Of tasks asked for since then. Older work that still waits is shown too, as waiting."""
    groups = defaultdict(list)
    for run in runs:
        if run.asked_at >= since or run.outlook in ("agent", "people"):
            groups[run.name].append(run)
    scores = (score(name, group, since, now) for name, group in groups.items())
    return sorted(scores, key=lambda one: (-one.landed.some, -one.started, one.name))


def score(name: str, runs: Sequence[Run], since: float, now: float) -> Score:
    counted = [run for run in runs if run.asked_at >= since]
    landed = [run for run in counted if run.outlook == "landed"]
    lost = [run for run in counted if run.outlook == "lost"]
    done = [(run, at) for run in counted if (at := _done_at(run)) is not None]
    return Score(
        name,
        costs=_costs(landed, lost),
        landed_cost_unknown=sum(run.cost_unknown for run in landed),
        lost_cost_unknown=sum(run.cost_unknown for run in lost),
        started=len(counted),
        finished=len(done),
        landed=Share(len(landed), len(counted)),
        reverted=sum(run.reverted for run in landed),
        first_checks=_share(run.checks_green for run in counted),
        first_ci=_share(run.ci_green for run in counted),
        findings=sum(run.findings for run in counted),
        real=_share(real for run in counted for real in run.rulings),
        races=_share(run.won for run in counted),
        to_done=_times([_split(run, run.asked_at, at) for run, at in done]),
        to_land=_times([_split(r, at, r.landed_at) for r, at in done if r.landed_at is not None]),
        waiting_on_people=_waiting([run for run in runs if run.outlook == "people"], now),
        waiting_on_agent=_waiting([run for run in runs if run.outlook == "agent"], now),
    )


def outside(pieces: Iterable[tuple[str, Fate]]) -> list[Outside]:
    reverted = defaultdict(list)
    for authors, fate in pieces:
        reverted[authors].append(fate.reverted_at is not None)
    rows = (Outside(name, len(each), sum(each)) for name, each in reverted.items())
    return sorted(rows, key=lambda row: (-row.landed, row.name))


def _share(results: Iterable[bool | None]) -> Share:
    known = [result for result in results if result is not None]
    return Share(sum(known), len(known))


def _costs(landed: Sequence[Run], lost: Sequence[Run]) -> dict[str, Cost]:
    costs = {}
    for kind in BILLINGS:
        paid = [run.dollars[kind] for run in landed if kind in run.dollars and not run.cost_unknown]
        wasted = [run.dollars[kind] for run in lost if kind in run.dollars]
        if paid:
            each = sum(paid) / len(paid)
            costs[kind] = Cost(len(paid), each, each + sum(wasted) / len(paid), sum(wasted))
        elif wasted:
            costs[kind] = Cost(0, None, None, sum(wasted))
    return costs


def _done_at(run: Run) -> float | None:
    """One that landed unfinished, stopped or failed for example, was done by then."""
    for at, state in run.states:
        if state in FINISHED:
            return at
    return run.landed_at and max(run.landed_at, run.asked_at)


def _split(run: Run, start: float, end: float) -> tuple[float, float]:
    """The seconds between the two that were spent waiting on people, and on the agent."""
    if end <= start:
        return 0, 0
    on_people, began, state = 0.0, start, "queued"
    for at, following in run.states:
        if at >= end:
            break
        if at > began:
            on_people += 0 if state in GOING else at - began
            began = at
        state = following
    on_people += 0 if state in GOING else end - began
    return on_people, end - start - on_people


def _times(parts: Sequence[tuple[float, float]]) -> Times:
    if not parts:
        return Times()
    whole = list(map(sum, parts))
    on_people, on_agent = map(median, zip(*parts, strict=True))
    return Times(len(parts), median(whole), max(whole), on_people, on_agent)


def _waiting(runs: Sequence[Run], now: float) -> Waiting:
    return Waiting(len(runs), max((now - _waits_since(run) for run in runs), default=None))


def _waits_since(run: Run) -> float:
    """When it last passed from the agent to people, or back."""
    since, with_agent = run.asked_at, True
    for at, state in run.states:
        if with_agent != (state in GOING):
            since, with_agent = at, not with_agent
    return since
