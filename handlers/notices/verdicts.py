"""Edits a finding's messages when something is said about it, from any surface or shell."""

from collections.abc import Sequence

from bot.desk.lookout import Lookout
from bot.journal import events
from bot.journal.database import Journal
from bot.judge.findings import Findings, number_in
from handlers.cards.findings import finding_card
from handlers.delivery.outbox import Outbox
from handlers.notices.owners import keeping_mentions

_MARK = "finding messages follow event"


def follow_events(journal: Journal, lookouts: Sequence[Lookout]) -> bool:
    """Needs no look, so it works while a repository is broken. True if anything had happened."""
    if not (happened := events.after(journal, journal.mark(_MARK, 0))):
        return False
    outbox, findings = Outbox(journal), Findings(journal)
    numbers = {number for event in happened if (number := number_in(event.subject))}
    projects = {
        finding.number: lookout.project.name
        for finding in findings.numbered(numbers)
        for lookout in lookouts
        if lookout.owns(finding)
    }
    with journal.transaction():
        for finding in findings.numbered(projects):
            card = finding_card(finding, projects[finding.number])
            for letter in outbox.about(finding.number):
                outbox.put(letter.key, letter.to, keeping_mentions(card, letter.card))
        journal.set_mark(_MARK, happened[-1].id)
    return True
