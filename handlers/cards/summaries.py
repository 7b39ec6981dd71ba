"""Many things in one message: the first look at a busy repository, and the digest."""

from collections.abc import Iterator, Sequence
from typing import TypedDict

from bot.desk.look import Look
from bot.desk.row import Row, Tier
from bot.forecast.collisions import Collision
from bot.forecast.warnings import groups
from bot.judge.findings import Finding
from bot.wording import counted, listed
from handlers.cards.card import Button, Card, Line, dim, heading, item, line
from handlers.cards.collisions import by_urgency, headline
from handlers.cards.desk import problem_lines, tally, tier_lines
from handlers.cards.findings import finding_items

ROWS_PER_TIER = 5
_MOST_LISTED = 5
_MOST_FINDINGS = 10
_ARRIVED_IN = {
    Tier.READY: "Now ready",
    Tier.YOU: "Now waiting on you",
    Tier.AUTHOR: "Back with the author",
}


class Snapshot(TypedDict):
    """What a digest showed, for the next one to compare with."""

    rows: dict[str, tuple[int, str]]
    findings: list[str]
    collisions: list[str]


def first_look_card(
    look: Look, findings: Sequence[Finding], collisions: Sequence[Sequence[Collision]]
) -> Card:
    lines: list[Line] = []
    if findings:
        lines += heading(counted(len(findings), "finding")), *finding_items(findings, _MOST_LISTED)
    if collisions:
        lines.append(heading(counted(len(collisions), "collision")))
        lines += _headlines([headline(group) for group in collisions])
    lines.append(line(dim("From now on, each new finding and collision gets its own message.")))
    name = look.project.name
    return Card(f"First look · {name} · {tally(look.rows)}", tuple(lines), _views(name))


def snapshot(look: Look, findings: Sequence[Finding], collisions: Sequence[Collision]) -> Snapshot:
    return {
        "rows": {row.work.name: (row.tier.value, row.work.head) for row in look.rows},
        "findings": [finding.id for finding in findings],
        "collisions": [headline(group) for group in by_urgency(groups(collisions))],
    }


def digest_card(
    look: Look,
    rows: Sequence[Row],
    findings: Sequence[Finding],
    problems: Sequence[str],
    before: Snapshot | None,
    now: Snapshot,
    together: Sequence[Line],
) -> Card:
    lines: list[Line] = []
    if before:
        changes = list(_changes(look, rows, before, now))
        lines += heading("Since the last digest"), *(changes or [item("Nothing has changed.")])
    lines += problem_lines(problems)
    lines += tier_lines([(look, row) for row in rows], together, most=ROWS_PER_TIER)
    if findings:
        lines += heading("Open findings"), *finding_items(findings, _MOST_FINDINGS)
    name = look.project.name
    return Card(f"Digest · {name} · {tally(rows)}", tuple(lines), _views(name))


def _changes(look: Look, rows: Sequence[Row], before: Snapshot, now: Snapshot) -> Iterator[Line]:
    changes: dict[str, list[str]] = {
        label: [] for label in (*_ARRIVED_IN.values(), "New", "New commits")
    }
    for row in rows:
        tier, head = before["rows"].get(row.work.name, (None, ""))
        if tier is None:
            changes["New"].append(row.work.name)
        elif tier != row.tier:
            changes[_ARRIVED_IN[row.tier]].append(row.work.name)
        elif head != row.work.head:
            changes["New commits"].append(row.work.name)
    left = [name for name in before["rows"] if name not in now["rows"]]
    changes["Left the desk"] = [name for name in left if name not in look.older]
    changes["Gone quiet"] = [name for name in left if name in look.older]
    changes["New findings"] = [id for id in now["findings"] if id not in before["findings"]]
    changes["No longer open"] = [id for id in before["findings"] if id not in now["findings"]]
    for label, names in changes.items():
        if names:
            yield item(f"{label}: {listed(names, _MOST_LISTED)}")
    yield from _headlines([text for text in now["collisions"] if text not in before["collisions"]])


def _headlines(texts: Sequence[str]) -> Iterator[Line]:
    for text in texts[:_MOST_LISTED]:
        yield item(f"⇄ {text}")
    if rest := texts[_MOST_LISTED:]:
        yield item(dim(f"and {counted(len(rest), 'more collision')}"))


def _views(project: str) -> tuple[Button, ...]:
    chosen = f'"{project}"' if " " in project else project
    return tuple(
        Button(view.capitalize(), f"{view} --project {chosen}")
        for view in ("desk", "findings", "forecast")
    )
