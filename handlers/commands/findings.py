"""Listing what was found."""

from dataclasses import replace

from bot.judge.findings import Finding, Findings
from bot.wording import counted, listed
from handlers.cards.card import Card, line
from handlers.cards.desk import problem_lines
from handlers.cards.findings import finding_items
from handlers.commands.caller import Caller
from handlers.commands.declaration import ALL, PROJECT, Answer, command

_MOST_LISTED = 200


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
        if row.facts.reading is None
        or row.facts.reading.unread
        or (row.facts.judgement and not row.facts.judgement.is_complete)
    ]
    if unread:
        lines.append(line(f"⚠ Not fully read: {listed(unread)}. Try judge {unread[0]}."))
    count = counted(len(shown), "finding") if all else f"{len(shown):,} open"
    title = f"Findings · {', '.join(look.project.name for look in looks)} · {count}"
    data = {"findings": list(map(finding_data, shown)), "unread": unread, "problems": problems}
    return Answer(Card(title, tuple(lines)), data)


def finding_data(finding: Finding) -> dict[str, object]:
    ruling, opinion = finding.ruling, finding.opinion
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
        "reason": opinion and opinion.raised.reason,
        "severity": opinion and opinion.raised.severity,
        "probability": opinion and opinion.raised.probability,
        "model": opinion and opinion.model,
        "wording": opinion and opinion.wording,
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
