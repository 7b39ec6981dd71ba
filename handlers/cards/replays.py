"""A replay's message: the counts, then each case."""

from collections.abc import Iterator, Sequence

from bot.replays.case import Case, Score, case_from, reason_of
from bot.replays.ending import OVER
from bot.replays.results import Count, Replay, total
from bot.tasks.spend import cost, money
from bot.tasks.task import Task
from bot.wording import clipped, counted, duration, listed
from handlers.cards.card import Button, Card, Line, Span, dim, heading, item, line, strong

_MOST_PASSED_OVER = 5
_COUNTS = {
    "landed_tests_pass": "Landed tests pass",
    "checks_green": "checks green",
    "did_what_was_asked": "did what was asked",
    "no_findings": "no findings",
}
_CHECKS = {"none": "no checks ran"}
NO_SANDBOX = "The sandbox is off, so nothing keeps the candidate from reading what landed."


def replay_card(replay: Replay, project: str) -> Card:
    id, facts = replay.contest.id, replay.contest.facts
    lines = [line(dim(_candidate(replay)))]
    if replay.scored:
        lines.append(line(strong(_summary(replay))))
    if any(task.turns for task in replay.tasks if task.state in OVER):
        lines.append(line(_spending(replay)))
    cases = [(task, case_from(task.case)) for task in replay.tasks]
    for task, case in cases:
        if case.score:
            lines += _scored(task, case, case.score)
    if left := [case.name for task, case in cases if not case.score and task.state not in OVER]:
        lines.append(line(f"To come: {listed(left, 5)}."))
    lost = [(c.name, reason_of(t)) for t, c in cases if not c.score and t.state in OVER]
    older = list(replay.passed_over.items())
    if lost or older:
        lines.append(heading("Not replayed, and not counted"))
        lines += (item(strong(name), f"  {why}") for name, why in lost + older[:_MOST_PASSED_OVER])
        if more := older[_MOST_PASSED_OVER:]:
            lines.append(item(dim(f"and {len(more)} more")))
    if replay.shortfall:
        found = f"{len(cases)} of the {counted(facts['last'], 'case')} asked for."
        lines.append(line(f"Found {found} {replay.shortfall}"))
    if facts["minutes"]:
        lines.append(line(dim(time_bound(replay))))
    if facts["sandbox"] == "off":
        lines.append(line(dim(NO_SANDBOX)))
    buttons = () if replay.is_over else (Button("Stop", f"replay --stop {id}"),)
    return Card(f"Replay {id} · {project} · {replay.state}", tuple(lines), buttons)


def replay_item(replay: Replay) -> Line:
    id = replay.contest.id
    facts = (_candidate(replay), replay.state, _summary(replay) if replay.scored else "")
    text = " · ".join(filter(None, facts))
    return item(strong(id), f"  {text}", buttons=(Button("Show", f"replays {id}"),))


def time_bound(replay: Replay) -> str:
    facts = replay.contest.facts
    bound = f"{counted(facts['last'], 'case')} of at most {facts['minutes']:g} min each"
    return f"Cost that is not reported escapes the ceiling. What bounds it is time: {bound}."


def _candidate(replay: Replay) -> str:
    candidate = replay.candidate
    models = dict.fromkeys(task.model for task in replay.tasks if task.state in OVER)
    ceiling = f"ceiling {money(replay.ceiling.limit)}"
    return " · ".join(filter(None, (candidate.agent, *models, candidate.persona, ceiling)))


def _summary(replay: Replay) -> str:
    counts = replay.counts
    return " · ".join(
        f"{label} {_count(counts[key])}"
        for key, label in _COUNTS.items()
        if counts[key].whole or key == "landed_tests_pass"
    )


def _count(count: Count) -> str:
    rate = "" if count.rate is None else f" ({count.rate:.0%})"
    return f"{count.part} of {count.whole}{rate}" if count.whole else "–"


def _spending(replay: Replay) -> str:
    over = [task for task in replay.tasks if task.state in OVER]
    spent = cost(total(t.dollars for t in over), any(task.unpriced for task in over))
    return f"In all: {spent} · {duration(sum(task.seconds for task in over))}"


def _scored(task: Task, case: Case, score: Score) -> Iterator[Line]:
    tests = {"pass": "landed tests pass", "fail": "landed tests fail"}.get(score.tests)
    facts = [
        tests or "landed tests tell nothing",
        *(_facts(task, score) if score.changed else ["no change"]),
    ]
    # A terminal prints only new lines, so the result shares one with the name.
    yield line(Span(case.name, "strong", case.url), f"  {' · '.join(facts)}")
    yield item(clipped(task.headline, 60), buttons=(Button("Log", f"log {task.name}"),))
    ours = f"{_size(score.size)} · {cost(task.dollars, task.unpriced)} · {duration(task.seconds)}"
    yield item(ours, dim(f"  (original: {_size(case.size)} · {cost(case.dollars, case.unpriced)})"))
    notes = {
        "Cut short": case.cut_short,
        "Landed tests": score.tests_reason * (score.tests == "unknown"),
        "Checks": score.checks_reason * (score.checks == "unknown"),
        "Findings": "; ".join(score.findings[:3]),
        "Not all was read": score.unread,
        "It edits its own checks": listed(score.edits_checks),
    }
    yield from (item(dim(f"{name}: {clipped(text, 300)}")) for name, text in notes.items() if text)


def _facts(task: Task, score: Score) -> Iterator[str]:
    yield _CHECKS.get(score.checks, f"checks {score.checks}")
    if score.did_what_was_asked is not None:
        yield "did what was asked" if score.did_what_was_asked else "not what was asked"
    if score.findings or not score.unread:
        yield counted(len(score.findings), "finding")
    if task.rounds:
        yield f"handed back {'once' if task.rounds == 1 else 'twice'}"


def _size(size: Sequence[int]) -> str:
    return f"+{size[0]:,} −{size[1]:,}"
