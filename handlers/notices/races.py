"""Each race's one thread: its standings, and what its entrants have to say."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bot.config.settings import TERMINAL
from bot.journal.events import Event, numbers_in
from bot.tasks import budgets
from bot.tasks.races import Races
from bot.tasks.store import CALL, NOTICE
from bot.tasks.task import GOING
from handlers.cards.races import race_card, with_reaction_hint
from handlers.cards.tasks import thread_card
from handlers.delivery.outbox import Outbox
from handlers.notices.tasks import TaskThreads


@dataclass(frozen=True)
class RaceThreads:
    """Call its methods inside a transaction, so that an older card never replaces a newer."""

    threads: TaskThreads

    def refresh(self) -> None:
        going = self.threads.tasks.in_states(*GOING)
        self._show({task.contest for task in going if task.part == "entrant"}, ())

    def follow(self, happened: Sequence[Event]) -> None:
        changed = self.threads.tasks.numbered(numbers_in(happened, "T"))
        self._show(numbers_in(happened, "R") | {task.contest for task in changed}, happened)

    def _show(self, numbers: Iterable[int], happened: Sequence[Event]) -> None:
        threads, journal = self.threads, self.threads.tasks.journal
        outbox = Outbox(journal)
        for race in Races(threads.tasks).numbered(numbers):
            contest = race.contest
            if not (to := threads.place(contest.project, contest.asker)):
                continue
            root = f"{to.surface}:{to.channel or to.user}:race:{contest.number}"
            # What began and ended elsewhere while this bot was down is not news here.
            if race.ending and contest.asker.surface != to.surface and not outbox.with_keys([root]):
                continue
            project, live = threads.projects[contest.project].name, to.surface != TERMINAL
            card = race_card(race, project, budgets.shared(journal, contest.number).limit, live)
            card = with_reaction_hint(card) if live and card.buttons else card
            outbox.put(root, to, card, race=contest.number)
            speakers = {race.id: race.id} | {task.subject: task.name for task in race.entrants}
            for event in () if race.ending else happened:
                if event.kind in (NOTICE, CALL) and event.subject in speakers:
                    called = threads.chat_id(contest.asker, to.surface) * (event.kind == CALL)
                    said = thread_card(speakers[event.subject], event.text, called)
                    outbox.put(f"{root}:{event.id}", to, said, under=root)
