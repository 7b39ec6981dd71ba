"""Which findings and warnings get a message of their own, and which share one. Pure."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from bot.desk.look import Look
from bot.forecast.warnings import Alert
from bot.judge.findings import Finding
from handlers.cards.card import Card
from handlers.cards.collisions import more_warnings_card, urgency, warning_card
from handlers.cards.findings import finding_card, overflow_card
from handlers.cards.summaries import first_look_card

FINDINGS_PER_READING = 5
WARNINGS_PER_PASS = 3
MOST_SUBJECTS_AT_FIRST = 3
MOST_MESSAGES_AT_FIRST = 8


@dataclass(frozen=True)
class Notice:
    name: str
    card: Card
    works: frozenset[str]
    """The work that it asks something of."""
    finding: int | None = None


def finding_name(finding: Finding) -> str:
    return f"finding:{finding.number}"


def warning_name(alert: Alert) -> str:
    return f"warning:{alert.id}"


def notices_for(
    look: Look, findings: Sequence[Finding], alerts: Sequence[Alert], first_look: bool
) -> list[Notice]:
    project, now = look.project.name, f"{look.project_id}:{look.at}"
    alerts = sorted(alerts, key=lambda alert: urgency(alert.collisions))
    notices = [
        Notice(warning_name(alert), warning_card(alert.collisions, look), _yielding([alert]))
        for alert in alerts[:WARNINGS_PER_PASS]
    ]
    if rest := alerts[WARNINGS_PER_PASS:]:
        card = more_warnings_card([alert.collisions for alert in rest], project)
        notices.append(Notice(f"more-warnings:{now}", card, _yielding(rest)))

    by_work = defaultdict(list)
    for finding in findings:
        by_work[finding.work].append(finding)
    for work, found in by_work.items():
        own = frozenset([work])
        notices += (
            Notice(finding_name(finding), finding_card(finding, project), own, finding.number)
            for finding in found[:FINDINGS_PER_READING]
        )
        if more := found[FINDINGS_PER_READING:]:
            notices.append(Notice(f"more-findings:{now}:{work}", overflow_card(more), own))

    busy = len(alerts) + len(by_work) > MOST_SUBJECTS_AT_FIRST
    if first_look and (busy or len(notices) > MOST_MESSAGES_AT_FIRST):
        card = first_look_card(look, findings, [alert.collisions for alert in alerts])
        return [Notice(f"first-look:{now}", card, _yielding(alerts).union(by_work))]
    return notices


def _yielding(alerts: Sequence[Alert]) -> frozenset[str]:
    return frozenset(collision.gives_way for alert in alerts for collision in alert.collisions)
