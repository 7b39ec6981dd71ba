"""Carries the journal's events into messages, whichever surface, shell or agent caused them."""

from collections.abc import Sequence

from bot.config.settings import Config
from bot.desk.lookout import Lookout, projects_by_id
from bot.journal import events
from bot.journal.database import Journal
from bot.judge.findings import Findings, number_in
from bot.tasks.store import Tasks
from handlers.cards.findings import finding_card
from handlers.delivery.outbox import Outbox
from handlers.notices import replays, together
from handlers.notices.accounts import post_accounts
from handlers.notices.owners import keeping_mentions
from handlers.notices.races import RaceThreads
from handlers.notices.tasks import TaskThreads
from handlers.notices.watches import WatchNotices

_MARK = "finding messages follow event"


class Follower:
    """It needs no look, so it works while a repository is broken."""

    def __init__(
        self, journal: Journal, config: Config, lookouts: Sequence[Lookout], surfaces: list[str]
    ) -> None:
        self._journal, self._config = journal, config
        self._lookouts, self._surfaces = lookouts, surfaces

    def follow(self) -> bool:
        """True if anything had happened."""
        journal = self._journal
        if not (happened := events.after(journal, journal.mark(_MARK, 0))):
            return False
        outbox, threads = Outbox(journal), self._threads()
        numbers = {number for event in happened if (number := number_in(event.subject))}
        with journal.transaction():
            for finding in Findings(journal).numbered(numbers):
                if project := threads.projects.get(finding.project):
                    card = finding_card(finding, project.name)
                    for letter in outbox.about(finding.number):
                        outbox.put(letter.key, letter.to, keeping_mentions(card, letter.card))
                        post_accounts(outbox, letter.key, letter.to, finding)
            WatchNotices(threads.tasks, threads.projects, self._surfaces).follow(happened)
            RaceThreads(threads).follow(happened)
            replays.follow(threads.tasks, threads.projects, self._surfaces, happened)
            threads.follow(happened)
            for id in threads.projects.keys() & {event.project for event in happened}:
                together.warn(journal, id, threads.projects[id], self._surfaces)
            journal.set_mark(_MARK, happened[-1].id)
        return True

    def show_progress(self) -> None:
        threads = self._threads()
        with self._journal.transaction():
            threads.refresh()
            RaceThreads(threads).refresh()

    def _threads(self) -> TaskThreads:
        projects = projects_by_id(self._lookouts)
        return TaskThreads(Tasks(self._journal), self._config, projects, self._surfaces)


def is_caught_up(journal: Journal) -> bool:
    return not events.after(journal, journal.mark(_MARK, 0))
