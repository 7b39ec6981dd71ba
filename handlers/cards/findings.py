"""A finding as its own message, and findings as a list."""

from collections.abc import Iterator, Sequence

from bot.journal.events import Actor, Event
from bot.judge.change import Unread
from bot.judge.findings import BOTH, Finding
from bot.judge.verdicts import VERDICTS, in_force
from bot.wording import clipped, counted, listed
from handlers.cards.card import Button, Card, Line, code, dim, excerpt, item, line, strong

RULINGS = {"real": "real", "not-real": "not real", "accept": "real but accepted"}
_ENDINGS = {
    "gone": "Gone: it is no longer in the change.",
    "closed": "Closed: its work has landed or was deleted.",
}
_MOST_QUOTED = 300


def verdict_buttons(finding: str) -> tuple[Button, ...]:
    return (
        Button("Real", f"verdict {finding} real"),
        Button("Not real", f"verdict {finding} not-real"),
    )


def finding_card(finding: Finding, project: str, own_message: bool = True) -> Card:
    ended = finding.state in _ENDINGS
    lines = [line(code(f"{finding.path}:{finding.line}"), f" · {finding.asked.asks}")]
    lines.append(line(strong(_ENDINGS[finding.state])) if ended else excerpt(finding.excerpt))
    if (opinion := finding.opinion) and not ended:
        raised, also = opinion.raised, " · a rule flags it too" * (finding.source == BOTH)
        rating = f" {raised.severity} · {raised.probability:.0%} likely · {opinion.model}{also}"
        lines.append(line(raised.reason, dim(rating)))
        if opinion.lapsed and finding.is_open:
            lines.append(
                line(f"The judge no longer sees it. If you agree: accept {finding.id} fixed")
            )
    for answer in finding.answers[-2:]:
        lines.append(line(f"{who(answer.actor)} answered: {clipped(answer.text, _MOST_QUOTED)}"))
    if ruling := finding.ruling:
        lines.append(line(strong(RULINGS[ruling.kind].capitalize()), f" · {_decider(ruling)}"))
    standing = in_force(finding.history)
    earlier = [event for event in finding.history if event.kind in VERDICTS and event != ruling]
    for event in reversed(earlier[-3:]):
        fate = "Earlier" if event in standing else "Withdrawn"
        lines.append(line(dim(f"{fate}: {RULINGS[event.kind]} · {_decider(event)}")))
    title = " · ".join(filter(None, (finding.id, finding.asked.title, finding.work, project)))
    return Card(title, tuple(lines), verdict_buttons(finding.id), invites_verdict=own_message)


def finding_item(finding: Finding, with_work: bool = True) -> Line:
    return item(
        strong(finding.id),
        f"  {finding.asked.title} · ",
        f"{finding.work} · " if with_work else "",
        code(f"{finding.path}:{finding.line}"),
        dim(f" · {status(finding)}"),
        buttons=(Button("Show", f"show {finding.id}"),),
    )


def finding_items(findings: Sequence[Finding], most: int, with_work: bool = True) -> Iterator[Line]:
    for finding in findings[:most]:
        yield finding_item(finding, with_work)
    if rest := findings[most:]:
        yield item(dim(f"and {len(rest):,} more: {listed([finding.id for finding in rest], 20)}"))


def overflow_card(findings: Sequence[Finding]) -> Card:
    named = listed([finding.id for finding in findings], 10)
    count = counted(len(findings), "more finding")
    text = f"{count} in {findings[0].work}: {named}. See each with show {findings[0].id}."
    return Card(lines=(line(text),))


def unread_lines(unread: Sequence[Unread]) -> list[Line]:
    return [line(f"⚠ Could not read {paths}: {why}.") for paths, why in _by_reason(unread)]


def skipped_lines(skipped: Sequence[Unread]) -> list[Line]:
    return [
        line(dim(f"The judge skipped {paths} ({why.removeprefix('it is ')})."))
        for paths, why in _by_reason(skipped)
    ]


def _by_reason(files: Sequence[Unread]) -> Iterator[tuple[str, str]]:
    for why in dict.fromkeys(file.reason for file in files):
        yield listed([file.path or "the change" for file in files if file.reason == why], 20), why


def status(finding: Finding) -> str:
    if ruling := finding.ruling:
        said = f"{RULINGS[ruling.kind]}, said {who(ruling.actor)}"
    else:
        said = "answered, needs a verdict" if finding.answers else "no verdict"
    return f"{said} · {finding.state}" if finding.state in _ENDINGS else said


def who(actor: Actor) -> str:
    return f"{actor.name} (scripted)" if actor.route == "scripted" else actor.name


def _decider(event: Event) -> str:
    place = {"shell": "a shell", "terminal": "the terminal"}.get(
        event.actor.surface, event.actor.surface.capitalize()
    )
    why = f": {clipped(event.text, _MOST_QUOTED)}" if event.text else ""
    return f"{who(event.actor)}, in {place}{why}"
