"""The checks that a project has, and what they said."""

from collections.abc import Iterator

from bot.checks.check import Plan
from bot.checks.standing import Standing
from bot.wording import clipped, listed
from handlers.cards.card import Card, Line, code, dim, excerpt, heading, item, line, strong

_MOST_OUTPUT_LINES = 15
_MOST_OUTPUTS = 3


def plan_lines(plan: Plan) -> Iterator[Line]:
    for title, runs_here in (("Run here", True), ("Not run here", False)):
        checks = [check for check in plan.checks if check.runs_here == runs_here]
        checks.sort(key=lambda check: not check.recognised)
        yield from [heading(title)] if checks else ()
        for check in checks:
            blocks = "it keeps work from being green" if check.required and not runs_here else ""
            notes = " · ".join(filter(None, (check.source, check.reason, blocks)))
            command = clipped(" ".join(check.command.split()), 120)
            yield item(
                strong(check.name),
                "  ",
                code(command * (command != check.name)),
                dim(f" · {notes}"),
            )
    yield from (line(f"⚠ {problem}") for problem in plan.problems)
    if not (plan.checks or plan.problems):
        yield line('None found. Name them in the config, as in checks = { test = "pytest -q" }.')


def outcome_lines(standing: Standing, most_lines: int = _MOST_OUTPUT_LINES) -> Iterator[Line]:
    outputs = 0
    for outcome in sorted(standing.outcomes, key=lambda outcome: outcome.result == "green"):
        took = f" · {outcome.seconds:.0f} s" if outcome.seconds >= 1 else ""
        why = f": {outcome.reason}" if outcome.reason else ""
        optional = "" if outcome.required else " · not required"
        yield item(strong(outcome.name), f"  {outcome.result}{why}", dim(took + optional))
        tail = output_lines(outcome.output, most_lines)
        if outcome.result != "green" and tail and (outputs := outputs + 1) <= _MOST_OUTPUTS:
            yield from tail
    if standing.elsewhere:
        yield item(dim(f"Not run here: {listed(standing.elsewhere)}. See checks."))
    if standing.reason and not any(
        o.reason and o.reason in standing.reason for o in standing.outcomes
    ):
        yield item(f"⚠ {standing.reason}")
    if standing.edits_checks:
        yield item(f"⚠ It changes its own checks: {listed(standing.edits_checks)}.")


def output_lines(output: str, most_lines: int = _MOST_OUTPUT_LINES) -> list[Line]:
    tail = output.rstrip().split("\n")[-most_lines:]
    return [excerpt("\n".join(clipped(text, 200) for text in tail))] * any(tail)


def result_card(work: str, head: str, standing: Standing) -> Card:
    if standing.result == "none":
        return Card(f"Check · {work} · no checks apply", (line("See checks."),))
    return Card(f"Check · {work} at {head[:9]} · {standing.result}", tuple(outcome_lines(standing)))
