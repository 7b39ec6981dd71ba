"""What a reading found, how the judge has scored, and how another model would have."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from bot.evals.calibration import FEWEST_FOR_A_RATE, Score
from bot.judge.change import Unread
from bot.judge.findings import Finding
from bot.tasks.spend import money
from bot.wording import counted, listed
from handlers.cards.card import Card, Line, Span, dim, excerpt, heading, item, line, strong
from handlers.cards.findings import finding_item, finding_items, skipped_lines, unread_lines

_MOST_EXCERPTS = 5
_MOST_LISTED = 200


def judged_card(
    work: str,
    found: Sequence[Finding],
    unread: Sequence[Unread],
    model: str = "",
    failure: str = "",
    skipped: Sequence[Unread] = (),
) -> Card:
    lines: list[Line] = [line(f"⚠ Not judged: {failure}.")] if failure else []
    for finding in found[:_MOST_EXCERPTS]:
        lines += finding_item(finding, with_work=False), excerpt(finding.excerpt)
        lines += [item(finding.opinion.raised.reason)] if finding.opinion else []
    lines += finding_items(found[_MOST_EXCERPTS:], _MOST_LISTED, with_work=False)
    lines += [*unread_lines(unread), *skipped_lines(skipped)]
    outcome = (
        counted(len(found), "finding") if found or not (unread or failure) else "not fully read"
    )
    by = f"rules and {model}" if model and not failure else "rules only"
    return Card(f"Judged {work} · {outcome} · {by}", tuple(lines))


def calibration_card(
    projects: str, whole: Score, tables: Mapping[str, Mapping[str, Score]]
) -> Card:
    width = max((len(name) for table in tables.values() for name in table), default=0)
    lines: list[Line] = []
    for title, table in tables.items() if whole.raised else ():
        lines.append(heading(title))
        lines += (item(Span(n, "strong", width=width), f"  {_counts(s)}") for n, s in table.items())
    if its_own := whole.orchestrator_real + whole.orchestrator_not_real:
        said = f"{whole.orchestrator_real} real, {whole.orchestrator_not_real} not real"
        lines.append(
            line(f"Counted apart: {counted(its_own, 'verdict')} by the orchestrator ({said}).")
        )
    lines.append(line(dim(f"Only people's verdicts count, and a rate takes {FEWEST_FOR_A_RATE}.")))
    return Card(f"The judge · {projects} · {_counts(whole)}", tuple(lines))


def _counts(score: Score) -> str:
    rate = "" if score.rate is None else f" ({score.rate:.0%} real)"
    return f"{score.raised:,} raised, {score.real:,} real, {score.not_real:,} not real{rate}"


def replay_card(project: str, outcome: Mapping[str, Any]) -> Card:
    def tally(title: str, key: str, other: str) -> Iterator[Line]:
        if total := len(outcome[key]) + len(outcome[other]):
            ids = f": {listed(outcome[key], 30)}" * bool(outcome[key])
            yield item(strong(title), f" {len(outcome[key])} of {total}", dim(ids))

    real = [*tally("Catches", "caught", "missed"), *tally("Misses", "missed", "caught")]
    refuted = list(tally("Raises again", "raised_again", "left_alone"))
    lines = [heading("Ruled real"), *real] if real else []
    lines += [heading("Ruled not real"), *refuted] if refuted else []
    for why in dict.fromkeys(outcome["not_asked"].values()):
        ids = [id for id, its in outcome["not_asked"].items() if its == why]
        lines.append(line(f"⚠ No answer on {listed(ids, 10)}: {why}."))
    if not lines:
        return Card(lines=(line(f"No person has ruled on a finding in {project} yet."),))
    spent = "unpriced" if outcome["dollars"] is None else money(outcome["dollars"])
    return Card(f"Judge replay · {project} · {outcome['model']} · {spent}", tuple(lines))
