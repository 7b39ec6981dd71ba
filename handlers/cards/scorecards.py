"""Scorecards: side by side where there are 80 columns, one under another for a phone."""

from collections.abc import Iterator, Sequence

from bot.evals.scorecard import Cost, Outside, Score, Share, Times, Waiting
from bot.tasks.spend import money
from bot.wording import clipped, counted, duration
from handlers.cards.card import Card, Line, dim, excerpt, heading, item, line, row, strong

DASH = "–"
PHONE_COLUMNS = 32
BILLING_NAMES = {"billed": "billed", "plan": "list price", "unknown": "billing unknown"}
_SIDE_BY_SIDE = 3
_MOST_ON_A_PHONE, _MOST_IN_A_TERMINAL, _MOST_AUTHORS = 4, 12, 8


def scorecard_card(
    title: str,
    scores: Sequence[Score],
    elsewhere: Sequence[Outside],
    notes: Sequence[str],
    wide: bool,
) -> Card:
    shown = scores[: _MOST_IN_A_TERMINAL if wide else _MOST_ON_A_PHONE]
    lines = [*(_side_by_side(shown) if wide else _one_under_another(shown))]
    if not scores:
        lines.append(line("No task was started in this time."))
    if elsewhere:
        lines.append(heading("Started elsewhere, cost unknown"))
    for one in elsewhere[:_MOST_AUTHORS]:
        reverted = f", {one.reverted:,} reverted" * bool(one.reverted)
        lines.append(item(strong(clipped(one.name, 50)), f"  {one.landed:,} landed{reverted}"))
    if more := len(scores[len(shown) :]) + len(elsewhere[_MOST_AUTHORS:]):
        notes = [f"--csv has these and {counted(more, 'more row')}.", *notes]
    return Card(title, (*lines, *(line(dim(note)) for note in notes)))


def weekly_card(project: str, now: Score, before: Score, elsewhere: tuple[int, int]) -> Card:
    def compared(label: str, this: str, last: str) -> Line:
        return item(f"{label}: ", strong(this), dim(f" (the week before: {last})"))

    weeks = now, before
    lines = [compared("Tasks landed", *(f"{week.landed.some:,}" for week in weeks))]
    for kind in _kinds(weeks):
        each = (_dollars(week.costs.get(kind, _NO_COST).per_landed) for week in weeks)
        lines.append(compared(f"Cost per landed task, {BILLING_NAMES[kind]}", *each))
    if any(week.landed_cost_unknown for week in weeks):
        lines.append(compared("Cost unknown", *(f"{w.landed_cost_unknown:,}" for w in weeks)))
    lines.append(compared("Done to landed, median", *(_time(w.to_land.median) for w in weeks)))
    if any(elsewhere):
        lines.append(compared("Landed from elsewhere", *(f"{count:,}" for count in elsewhere)))
    lines.append(item(f"Waiting on people now: {_waiting(now.waiting_on_people)}"))
    return Card(f"The last 7 days · {project}", tuple(lines))


def name_of(score: Score) -> str:
    return clipped(" ".join(score.name.split()), 60) or "(none)"


def share(of: Share) -> str:
    if not of.of:
        return DASH
    return f"{of.some:,} of {of.of:,}" + ("" if of.rate is None else f" ({of.rate:.0%})")


_NO_COST = Cost(0, None, None, 0)


def _kinds(scores: Sequence[Score]) -> list[str]:
    return [kind for kind in BILLING_NAMES if any(kind in s.costs for s in scores)] or ["billed"]


def _side_by_side(scores: Sequence[Score]) -> Iterator[Line]:
    for first in range(0, len(scores), _SIDE_BY_SIDE):
        some = scores[first : first + _SIDE_BY_SIDE]
        yield from [line()] * bool(first)
        yield row("", *map(name_of, some))
        for figures in zip(*(_figures(one, some) for one in some), strict=True):
            yield row(figures[0][0], *(value for _, value in figures))


def _one_under_another(scores: Sequence[Score]) -> Iterator[Line]:
    for one in scores:
        yield heading(name_of(one))
        yield excerpt("\n".join(_for_a_phone(*figure) for figure in _figures(one, [one])))


def _for_a_phone(label: str, value: str) -> str:
    if len(label) + len(value) >= PHONE_COLUMNS:
        return f"{label}\n{value:>{PHONE_COLUMNS}}"
    return label + value.rjust(PHONE_COLUMNS - len(label))


def _figures(score: Score, beside: Sequence[Score]) -> Iterator[tuple[str, str]]:
    """Scores that stand side by side get the same labels."""
    for kind in _kinds(beside):
        cost = score.costs.get(kind, _NO_COST)
        at_least = "≥" * bool(score.lost_cost_unknown and cost.tasks)
        yield f"Per landed, {BILLING_NAMES[kind]}", _dollars(cost.per_landed)
        yield "  with lost runs", at_least + _dollars(cost.with_lost)
        yield "  over landed tasks", f"{cost.tasks:,}"
        if any(kind in s.costs and not s.costs[kind].tasks for s in beside):
            yield "  spent on lost runs", money(cost.lost_dollars) if cost != _NO_COST else DASH
    if any(one.landed_cost_unknown or one.lost_cost_unknown for one in beside):
        yield "Cost unknown, landed", f"{score.landed_cost_unknown:,}"
        yield "  lost", f"{score.lost_cost_unknown:,}"
    yield "Started", f"{score.started:,}"
    yield "Finished", f"{score.finished:,}"
    yield "Landed", share(score.landed)
    yield "  later reverted", f"{score.reverted:,}"
    yield "First checks green", share(score.first_checks)
    yield "First CI green", share(score.first_ci)
    yield "Findings", f"{score.findings:,}"
    yield "  ruled real", share(score.real)
    yield "Races won", share(score.races)
    yield from _times("To done", score.to_done)
    yield from _times("Done to landed", score.to_land)
    yield "Waits on people", _waiting(score.waiting_on_people)
    yield "Waits on agent", _waiting(score.waiting_on_agent)


def _times(label: str, times: Times) -> Iterator[tuple[str, str]]:
    yield f"{label}, median", _time(times.median)
    yield "  on people", _time(times.on_people)
    yield "  on agent", _time(times.on_agent)
    yield "  slowest", _time(times.slowest)


def _waiting(waiting: Waiting) -> str:
    return f"{waiting.tasks:,}, up to {_time(waiting.longest)}" if waiting.tasks else "0"


def _time(seconds: float | None) -> str:
    return DASH if seconds is None else duration(seconds)


def _dollars(amount: float | None) -> str:
    return DASH if amount is None else money(amount)
