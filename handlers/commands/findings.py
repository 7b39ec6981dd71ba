"""Reading changes and listing what was found: judge and findings."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bot.judge.change import Unread
from bot.judge.findings import Finding, Findings
from bot.wording import counted, listed
from handlers.cards.card import Card, Line, excerpt, line
from handlers.cards.desk import problem_lines
from handlers.cards.findings import finding_item, finding_items, unread_lines
from handlers.commands.caller import Caller
from handlers.commands.declaration import ALL, PROJECT, WORK, Answer, Role, command
from handlers.commands.naming import find_work

_RANGE = re.compile(r"\.{2,3}|…")
_MOST_EXCERPTS = 5
_MOST_LISTED = 200


@command(
    "judge",
    "Read a piece of work now, or any range of commits",
    replace(WORK, help="A branch, or commits as A..B"),
    PROJECT,
    role=Role.MEMBER,
)
def judge(caller: Caller, work: str) -> Answer:
    found: Sequence[Finding]
    unread: Sequence[Unread]
    if len(ends := _RANGE.split(work, maxsplit=1)) == 2:
        found, unread = caller.one_seat().lookout.read_range(ends[0], ends[1])
    else:
        facts = find_work(caller, work, read_now=True).row.facts
        work, found = facts.work.name, facts.findings
        unread = facts.reading.unread if facts.reading else [Unread("", facts.work.problem)]
    lines: list[Line] = []
    for finding in found[:_MOST_EXCERPTS]:
        lines += finding_item(finding, with_work=False), excerpt(finding.excerpt)
    lines += finding_items(found[_MOST_EXCERPTS:], _MOST_LISTED, with_work=False)
    outcome = counted(len(found), "finding") if found or not unread else "not fully read"
    data = {"findings": list(map(finding_data, found)), "unread": list(map(vars, unread))}
    return Answer(Card(f"Judged {work} · {outcome}", (*lines, *unread_lines(unread))), data)


@command(
    "findings",
    "Open findings, worst first",
    replace(ALL, help="Include the dismissed, accepted, gone and closed"),
    PROJECT,
)
def list_findings(caller: Caller, findings: Findings, all: bool) -> Answer:
    looks, problems = caller.looks(lambda lookout: lookout.look(forecasts=False))
    found: list[Finding] = []
    for look in looks:
        found += look.findings
        if caller.within(look.project.name).one_seat().sees_everything:
            off_the_desk = findings.in_states(look.project_id, "range")
            found += (finding for finding in off_the_desk if all or not finding.verdict)
            found += findings.in_states(look.project_id, "gone", "closed") if all else ()
    shown = sorted(
        (f for f in found if all or f.is_open), key=lambda f: (not f.is_open, f.severity)
    )
    lines = [*problem_lines(problems), *finding_items(shown, _MOST_LISTED)]
    unread = [
        row.work.name
        for look in looks
        for row in look.rows
        if row.facts.reading is None or row.facts.reading.unread
    ]
    if unread:
        lines.append(line(f"⚠ Not fully read: {listed(unread)}. Try judge {unread[0]}."))
    count = counted(len(shown), "finding") if all else f"{len(shown):,} open"
    title = f"Findings · {', '.join(look.project.name for look in looks)} · {count}"
    data = {"findings": list(map(finding_data, shown)), "unread": unread, "problems": problems}
    return Answer(Card(title, tuple(lines)), data)


def finding_data(finding: Finding) -> dict[str, object]:
    ruling = finding.ruling
    return {
        "id": finding.id,
        "question": finding.question,
        "path": finding.path,
        "line": finding.line,
        "source": finding.source,
        "verdict": finding.verdict,
        "work": finding.work,
        "state": finding.state,
        "excerpt": finding.excerpt,
        "accepted": ruling is not None and ruling.kind == "accept",
        "history": [
            {
                "at": event.at,
                "kind": event.kind,
                "text": event.text,
                "by": event.actor.name,
                "surface": event.actor.surface,
                "route": event.actor.route,
            }
            for event in finding.history
        ],
    }
