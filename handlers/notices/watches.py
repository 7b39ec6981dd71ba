"""What watches and proposals have to say. All of it is for members' channels."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from bot.config.settings import Project
from bot.journal.events import Event, numbers_in
from bot.judge.findings import Findings
from bot.tasks.parked import Parked
from bot.tasks.store import Tasks
from bot.watches import sightings, standing
from bot.watches.catalogue import BUILT_IN
from bot.watches.seen import PARTLY
from bot.watches.sightings import Found
from bot.wording import counted
from handlers.cards.card import Card, sentence, strong
from handlers.cards.parked import proposal_card
from handlers.cards.watches import failing_card, found_card, partial_card, recovered_card
from handlers.delivery.outbox import Outbox
from handlers.notices.destination import Destination, for_members

MOST_AT_ONCE = 5
_TURNS = {standing.FAILING: failing_card, PARTLY: partial_card, standing.RECOVERED: recovered_card}


@dataclass(frozen=True)
class WatchNotices:
    """Call `follow` inside a transaction."""

    tasks: Tasks
    projects: Mapping[int, Project]
    surfaces: Sequence[str]

    def follow(self, happened: Sequence[Event]) -> None:
        self._failures(happened)
        self._findings(happened)
        for proposal in Parked(self.tasks.journal).numbered(numbers_in(happened, "P")):
            evidence = Findings(self.tasks.journal).numbered(proposal.findings)
            for to, project in self._places(proposal.project):
                key = to.key(proposal.id)
                if proposal.state == "parked" or self._outbox.with_keys([key]):
                    card = proposal_card(proposal, project, evidence)
                    self._outbox.put(key, to.address, card, proposal=proposal.number)

    def _failures(self, happened: Sequence[Event]) -> None:
        for event in happened:
            watch = event.subject.removeprefix(standing.SUBJECT)
            if watch == event.subject or event.kind not in _TURNS:
                continue
            for to, project in self._places(event.project):
                card = _TURNS[event.kind](watch, project, event.text)
                self._outbox.put(to.key("watch", event.id), to.address, card)

    def _findings(self, happened: Sequence[Event]) -> None:
        kinds = {(event.subject, event.kind) for event in happened}
        by_watch = defaultdict(list)
        for found in sightings.numbered(self.tasks.journal, numbers_in(happened, "W")):
            by_watch[found.project, found.watch].append(found)
        for (id, watch), changed in by_watch.items():
            news = [found for found in changed if (found.id, sightings.FOUND) in kinds]
            news = list(filter(_is_worth_a_message, news))
            for to, project in self._places(id):
                posted = self._outbox.with_keys(to.key(found.id) for found in changed)
                for found in changed:
                    if to.key(found.id) in posted or found in news[:MOST_AT_ONCE]:
                        task = self.tasks.get(found.task).name if found.task else ""
                        card = found_card(found, project, task)
                        self._outbox.put(to.key(found.id), to.address, card)
                    # An edit would interrupt nobody, and this needs a person.
                    if (found.id, sightings.GIVEN_UP) in kinds and to.key(found.id) in posted:
                        card = sentence(
                            strong(found.id), f" · {found.sighting.title}. {found.note}"
                        )
                        self._outbox.put(to.key(found.id, "given up"), to.address, card)
                if rest := news[MOST_AT_ONCE:]:
                    self._outbox.put(
                        to.key(rest[0].id, "on"), to.address, _more(rest, watch, project)
                    )

    def _places(self, id: int) -> Iterator[tuple[Destination, str]]:
        if project := self.projects.get(id):
            yield from ((to, project.name) for to in for_members(project, self.surfaces))

    @property
    def _outbox(self) -> Outbox:
        return Outbox(self.tasks.journal)


def _is_worth_a_message(found: Found) -> bool:
    """A scheduled request that started has its task's message."""
    return found.state == "open" and (found.watch in BUILT_IN or not found.task)


def _more(rest: Sequence[Found], watch: str, project: str) -> Card:
    count = counted(len(rest), "more finding")
    return sentence(f"The {watch} watch has {count} in {project}. See watches {watch}.")
