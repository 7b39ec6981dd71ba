"""The watch rule: look, record the look, and only then act."""

import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from bot import abandoning, web
from bot.config.settings import Config
from bot.desk.lookout import Lookout
from bot.errors import LanddeskError
from bot.git.program import stopping
from bot.journal.cache import Cache
from bot.journal.database import Journal
from bot.watches import network, sightings
from bot.watches.acting import Dispatcher
from bot.watches.catalogue import Entry, entries
from bot.watches.seen import Seen, Sighting
from bot.watches.sightings import Found, Sightings
from bot.watches.standing import Standings
from bot.watches.watch import View

log = logging.getLogger(__name__)

LOOK_SECONDS = 60.0


@dataclass(frozen=True)
class Report:
    seen: Seen
    found: Sequence[Found]


@dataclass(frozen=True)
class Watchman:
    config: Config
    lookout: Lookout
    journal: Journal
    cache: Cache
    is_offline: Callable[[], bool] = network.is_offline

    def look_at_what_is_due(self) -> int:
        """Returns how many looks were made."""
        now, standings = time.time(), self._standings()
        due = []
        for entry in entries(self.lookout, standings).values():
            if (at := entry.next_look(now)) is None or at > now:
                continue
            if not self._is_held(entry):
                due.append(entry.watch.name)
            elif not entry.standing.held:
                with self.journal.transaction():
                    name = entry.watch.name
                    standings.keep(name, replace(standings.of(name), held=True))
        with ThreadPoolExecutor(len(due) or 1) as pool:
            return len(list(pool.map(self.look, due)))

    def look(self, name: str) -> Report:
        standings, began = self._standings(), time.time()
        entry = entries(self.lookout, standings)[name]
        earlier = Sightings(self.journal, standings.project, name)
        view = View(self.lookout, self.journal, self.cache, earlier, entry.standing, began)
        seen = _within_its_minute(lambda: entry.watch.look(view))
        if stopping():
            raise LanddeskError("Landdesk is stopping.")
        on_the_desk = self._on_the_desk() if entry.mode == "agents" else set()
        # One transaction, so that a crash leaves a key either acted on or not yet seen.
        with self.journal.transaction():
            entry = replace(entry, standing=standings.of(name))  # It may have been switched.
            mode = entry.mode
            standing = standings.record(name, seen, began, mode != "off")
            if mode != "off" and not standing.since:
                standings.keep(name, replace(standing, since=began))
            for thing in seen.over:
                self._close(earlier, thing)
            for found in filter(None, map(earlier.keyed, seen.ended)):
                sightings.save(self.journal, replace(found, state="ended", waiting=False))
            numbers = [self._keep(earlier, one, mode == "agents") for one in seen.sightings]
            if mode == "agents" and seen.result != "could not look":
                Dispatcher(self.config, self.lookout, self.journal).act(entry, earlier, on_the_desk)
            kept = sightings.numbered(self.journal, numbers)
            return Report(seen, [found for found in kept if found.state != "dismissed"])

    def _standings(self) -> Standings:
        return Standings(self.journal, self.lookout.id)

    def _on_the_desk(self) -> set[str]:
        try:
            return {work.name for work in self.lookout.glance().works if work.files}
        except LanddeskError:
            return set()

    def _is_held(self, entry: Entry) -> bool:
        try:
            address = entry.watch.address
            is_remote = address and not network.is_on_this_machine(address(self.lookout))
            return bool(is_remote and self.is_offline())
        except Exception:
            return False  # The look will say what is wrong, if anything is.

    def _close(self, earlier: Sightings, thing: str) -> None:
        for found in earlier.about(thing):
            if found.state != "over":
                sightings.save(self.journal, replace(found, state="over", waiting=False))

    def _keep(self, earlier: Sightings, sighting: Sighting, acts: bool) -> int:
        known = earlier.keyed(sighting.key)
        if known and known.state == "dismissed":
            return known.number
        thing = known.sighting.thing if known else sighting.thing
        for older in earlier.about(thing):
            if older.state == "open" and older != known and not older.task:
                sightings.save(self.journal, replace(older, state="replaced", waiting=False))
        found = known or Found(project=earlier.project, watch=earlier.watch, sighting=sighting)
        if found.task:  # What its agent was given stays on record.
            sighting = replace(sighting, covers=found.sighting.covers)
        waiting = acts and bool(sighting.remedy) and not found.task
        found = replace(found, sighting=sighting, state="open", waiting=waiting)
        if not known:
            self._standings().count(earlier.watch, findings=1)
        kind = sightings.CHANGED if known else sightings.FOUND
        return sightings.save(self.journal, found, kind).number


def _within_its_minute(look: Callable[[], Seen]) -> Seen:
    def attempt() -> Seen:
        # Requests end a little sooner, so that the reason names the host.
        with web.within(LOOK_SECONDS * 0.95):
            return look()

    try:
        return abandoning.within(LOOK_SECONDS, attempt)
    except abandoning.Abandoned:
        return Seen(cause="unreachable", reason="The look was given up after a minute.")
    except LanddeskError as error:
        cause = error.cause if isinstance(error, web.WebError) else "cannot tell"
        return Seen(cause=cause, reason=str(error))
    except Exception as error:
        log.exception("A look failed")
        return Seen(cause="cannot tell", reason=f"A fault in Landdesk: {error!r}")
