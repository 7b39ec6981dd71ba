"""One pass over one project: looks, and tells each of its channels what follows from that."""

import logging
import time
from collections.abc import Iterable, Mapping, Sequence

from bot.config.settings import Person
from bot.desk.lookout import Lookout
from bot.desk.mutes import Mutes
from bot.errors import LanddeskError
from bot.forecast.warnings import Warnings
from bot.git.program import stopping
from bot.journal.database import Journal
from bot.live.steadying import Steadying
from handlers.notices import problems
from handlers.notices.bulletin import Bulletin
from handlers.notices.destination import Destination, destinations
from handlers.notices.digest import Digest

log = logging.getLogger(__name__)


class Announcer:
    def __init__(
        self,
        lookout: Lookout,
        journal: Journal,
        people: Mapping[str, Person],
        surfaces: Iterable[str],
    ) -> None:
        self.lookout = lookout
        self._project = lookout.project
        self._journal = journal
        self._people = people
        self._destinations = list(destinations(lookout.project, surfaces))
        self._logged: Sequence[str] = []
        self._steadying = Steadying()
        self._warnings = Warnings(journal)
        self._published: object = None

    def announce(self) -> None:
        try:
            look = self.lookout.look().overview
        except LanddeskError as error:
            if not stopping():
                self._announce_failure([f"Could not look at {self._project.name}: {error}"])
            return
        if stopping():
            return
        self._log(look.problems)
        owners = {row.work.worktree: row.work.name for row in look.rows if row.work.worktree}
        forecast = self._steadying.steadied(look.forecast, look.at, owners)
        alerts = self._warnings.update(look.project_id, forecast, look.at, look.winners)
        muted = Mutes(self._journal).of(look.project_id)
        # Every save cues a look, and few of them have news. Time alone can make some, too.
        rows = [(row.work.name, row.work.head, row.reasons) for row in look.rows]
        news = alerts, look.findings, rows, muted, look.at // self._project.look_seconds
        for to in self._destinations:
            with self._journal.transaction():
                self._report(to, look.problems)
                if news != self._published:
                    Bulletin(self._journal, to, look, muted, self._people).publish(alerts)
                digest = Digest(self._journal, to, self._project, look.at)
                digest.send_if_due(look, muted, self._people)
        self._published = news

    def _announce_failure(self, causes: Sequence[str]) -> None:
        self._log(causes)
        with self._journal.transaction():
            for to in self._destinations:
                self._report(to, causes)
                Digest(self._journal, to, self._project, time.time()).send_failure_if_due(causes)

    def _report(self, to: Destination, causes: Sequence[str]) -> None:
        if to.everything and self._project.notices.problem == "now":
            problems.report(self._journal, to, self._project.name, causes, time.time())

    def _log(self, causes: Sequence[str]) -> None:
        if len(causes) != len(self._logged):
            log.info("%s: %s", self._project.name, " ".join(causes) or "the problem has cleared.")
        self._logged = causes
