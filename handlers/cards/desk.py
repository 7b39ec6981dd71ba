"""The desk: rows under their tiers."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from bot.desk.look import Look
from bot.desk.row import Reason, Row, Tier
from bot.desk.tiers import ASK_FOR_A_CHECK, position
from bot.tasks.spend import cost
from bot.tasks.task import GOING
from bot.wording import clipped, counted, duration
from bot.work.piece import Work
from bot.work.survey import RECENT_DAYS
from handlers.cards.card import Button, Card, Line, Span, dim, heading, item, line
from handlers.cards.findings import verdict_buttons

HEADINGS = {Tier.READY: "Ready", Tier.YOU: "Waits on you", Tier.AUTHOR: "Waits on its author"}
_WIDEST_COLUMN = 36
_MOST_REASONS = 3
_STALE_SECONDS = 600
_SEE_OLDER = "desk --all adds any that have not landed."

Placed = tuple[Look, Row]


def all_rows(looks: Sequence[Look]) -> list[Placed]:
    return sorted(
        ((look, row) for look in looks for row in look.rows), key=lambda p: position(p[1])
    )


def desk_card(
    looks: Sequence[Look], rows: Sequence[Placed], problems: Sequence[str], together: Sequence[Line]
) -> Card:
    projects = looks[0].project.name if len(looks) == 1 else counted(len(looks), "project")
    lines = [*problem_lines(problems), *tier_lines(rows, together, several_projects=len(looks) > 1)]
    if not any(look.rows for look in looks):
        bases = " or ".join(dict.fromkeys(look.base for look in looks))
        lines.append(
            line(f"No {'recent ' * any(look.older for look in looks)}work is ahead of {bases}.")
        )
    if (age := max(look.at - (look.polled_at or look.at) for look in looks)) > _STALE_SECONDS:
        lines.append(line(dim(f"The forge was last heard {duration(age)} ago. refresh asks now.")))
    if older := sum(len(look.older) for look in looks):
        count = counted(older, "branch has", "branches have")
        lines.append(line(dim(f"{count} not moved in {RECENT_DAYS} days. {_SEE_OLDER}")))
    return Card(f"Desk · {projects} · {tally([row for _, row in rows])}", tuple(lines))


def tally(rows: Sequence[Row]) -> str:
    count = Counter(row.tier for row in rows)
    waits = {tier: "waits " if count[tier] == 1 else "wait " for tier in Tier}
    author = "its author" if count[Tier.AUTHOR] == 1 else "their authors"
    wording = {
        Tier.READY: "ready",
        Tier.YOU: f"{waits[Tier.YOU]}on you",
        Tier.AUTHOR: f"{'' if count[Tier.YOU] else waits[Tier.AUTHOR]}on {author}",
    }
    return ", ".join(f"{count[t]:,} {wording[t]}" for t in Tier if count[t]) or "nothing waiting"


def problem_lines(problems: Sequence[str]) -> list[Line]:
    return [line(f"⚠ {problem}") for problem in problems]


def size(work: Work) -> str:
    if work.lines:
        return f"+{work.added:,} −{work.removed:,}"
    if work.files:
        return counted(len(work.files), "file")
    return "size unknown" if work.problem else "no commits"


def tier_lines(
    rows: Sequence[Placed],
    together: Sequence[Line],
    several_projects: bool = False,
    most: int | None = None,
) -> Iterator[Line]:
    """`together` says what can land with what, and closes the Ready tier."""
    shared = _shared_reasons([row for _, row in rows])
    shown = {tier: [placed for placed in rows if placed[1].tier == tier] for tier in Tier}
    names = {
        id(row): f"{look.project.name}:{row.work.name}" if several_projects else row.work.name
        for tier in Tier
        for look, row in shown[tier][:most]
    }
    name_width = min(max(map(len, names.values()), default=0), _WIDEST_COLUMN)
    size_width = max((len(size(row.work)) for _, row in rows if id(row) in names), default=0)
    for tier, placed in shown.items():
        if placed:
            yield heading(HEADINGS[tier])
        for look, row in placed[:most]:
            work = row.work
            yield item(
                *(Span(names[id(row)], "strong", work.link, width=name_width), "  "),
                *(Span(size(work), width=size_width), "  "),
                "".join(f"{reason.text} · " for reason in _worth_saying(row, shared)),
                dim(" · ".join(filter(None, _facts(look, row)))),
                buttons=_buttons(look, row),
            )
        if most and len(placed) > most:
            yield item(dim(f"and {len(placed) - most:,} more"))
        if tier == Tier.READY:
            yield from together if placed else (line(*one.spans) for one in together)
    for text, reason in shared.items():
        yield line(f"All {len(rows):,}: {text}. {reason.fix}".rstrip())
    if len(rows) == 1 and (fix := rows[0][1].reasons[0].fix):
        yield line(fix)


def _facts(look: Look, row: Row) -> tuple[str, ...]:
    task = row.facts.task
    spent = cost(task.dollars, task.unpriced) if task and (task.dollars or task.unpriced) else ""
    number = f"#{row.work.pull}" if row.work.pull else ""
    return number, spent, clipped(row.owner, 30), duration(look.at - row.work.moved_at)


def _shared_reasons(rows: Sequence[Row]) -> dict[str, Reason]:
    count = Counter(reason.text for row in rows for reason in row.reasons)
    return {r.text: r for row in rows[1:2] for r in row.reasons if count[r.text] == len(rows)}


def _worth_saying(row: Row, shared: Collection[str]) -> list[Reason]:
    """Those that put it in its tier, and notes. `show` has the rest."""
    unshared = [reason for reason in row.reasons if reason.text not in shared]
    deciding = [reason for reason in unshared if reason.tier == row.tier and not reason.is_note]
    return deciding[:_MOST_REASONS] + [reason for reason in unshared if reason.is_note]


def _buttons(look: Look, row: Row) -> tuple[Button, ...]:
    if row.facts.race:
        return (Button("Standings", f"show {row.facts.race}"),)
    awaiting = [f for reason in row.reasons if reason.tier == Tier.YOU for f in reason.findings]
    if len(awaiting) == 1 and row.tier == Tier.YOU:
        return verdict_buttons(awaiting[0].id)
    if any(reason.fix == ASK_FOR_A_CHECK for reason in row.reasons if reason.tier == row.tier):
        return (Button("Check", f"check {look.project.name}:{row.work.name}"),)
    show = Button("Show", f"show {look.project.name}:{row.work.name}")
    return (show, *publish_button(look, row)) if row.tier == Tier.READY else (show,)


def publish_button(look: Look, row: Row) -> tuple[Button, ...]:
    task, work = row.facts.task, row.work
    if task and task.part == "entrant":
        return (Button("Pick", f"pick {task.name}"),) if work.files else ()
    if not (task and look.pushed_base and work.files) or task.state in GOING:
        return ()
    if task.workspace == "checkout" or (work.pull and work.pushed):
        return ()
    return (Button("Update PR" if work.pull else "Open PR", f"publish {task.name}"),)
