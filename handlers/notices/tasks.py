"""Each task's one thread: its progress message, and what is said under it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.config.settings import TERMINAL, Config, Project
from bot.journal.events import Event, numbers_in
from bot.tasks.check_runs import CheckRuns
from bot.tasks.errands import Errand, Errands
from bot.tasks.store import CALL, NOTICE, Tasks
from bot.tasks.task import GOING, UNFINISHED, Asker, Task
from bot.tasks.waiting import current_waits
from handlers.cards.card import Span, line
from handlers.cards.checks import result_card
from handlers.cards.errands import errand_card
from handlers.cards.tasks import progress_card, thread_card
from handlers.delivery.outbox import Outbox
from handlers.delivery.surface import Address


@dataclass(frozen=True)
class TaskThreads:
    """Call its methods inside a transaction, so that an older card never replaces a newer."""

    tasks: Tasks
    config: Config
    projects: Mapping[int, Project]
    surfaces: Sequence[str]

    def refresh(self) -> None:
        self._show_progress(self.tasks.in_states(*GOING))

    def follow(self, happened: Sequence[Event]) -> None:
        outbox = Outbox(self.tasks.journal)
        tasks = {task.subject: task for task in self.tasks.numbered(numbers_in(happened, "T"))}
        places = self._show_progress(tasks.values())
        for event in happened:
            if event.kind in (NOTICE, CALL) and (to := places.get(event.subject)):
                task = tasks[event.subject]
                mention = self.chat_id(task.asker, to.surface) if event.kind == CALL else ""
                card, root = thread_card(task.name, event.text, mention), _key(task, to)
                outbox.put(f"{root}:{event.id}", to, card, under=root)
        for run in map(CheckRuns(self.tasks.journal).get, numbers_in(happened, "C")):
            asker = run.asker
            if run.outcome and asker and asker.surface in self.surfaces:  # noqa: SIM102
                if to := self.place(run.project, asker):
                    card = result_card(run.work, run.head, run.outcome)
                    outbox.put(f"{to.surface}:check:{run.id}", to, card)
        finished = (event for event in happened if event.kind == "finished")
        for errand in map(Errands(self.tasks.journal).get, numbers_in(finished, "E")):
            self._report(errand)

    def _report(self, errand: Errand) -> None:
        """Publishing is news, for the task's thread. The rest is for whoever asked alone."""
        if not (project := self.projects.get(errand.project)):
            return
        outbox, card = Outbox(self.tasks.journal), errand_card(errand, project.name, self.tasks)
        task = self.tasks.named(errand.subject) if errand.kind == "publish" else None
        thread = task and self._show_progress([task]).get(task.subject)
        asker = errand.asker if errand.asker and errand.asker.surface in self.surfaces else None
        if task and thread and (asker is None or asker.surface == thread.surface):
            root, caller = _key(task, thread), asker and self.chat_id(asker, thread.surface)
            called = (line("cc ", Span(caller, mention=caller)),) if caller else ()
            card = replace(card, lines=(*card.lines, *called))
            outbox.put(f"{root}:errand:{errand.id}", thread, card, under=root)
        elif asker:
            user = "" if asker.surface == TERMINAL else asker.id
            to = Address(asker.surface, asker.channel, user=user)
            outbox.put(f"{to.surface}:errand:{errand.id}", to, card, reply=True)

    def _show_progress(self, tasks: Iterable[Task]) -> dict[str, Address]:
        outbox = Outbox(self.tasks.journal)
        waits = current_waits(self.tasks, self.config, self.projects)
        places = {}
        # A race or a replay has one message for all its tasks.
        for task in (task for task in tasks if task.part in ("", "winner")):
            if not (to := self.place(task.project, task.asker)):
                continue
            key = _key(task, to)
            # What began and ended elsewhere while this bot was down is not news here.
            is_news = task.state in UNFINISHED or task.asker.surface in (to.surface, "")
            if is_news or outbox.with_keys([key]):
                name, live = self.projects[task.project].name, to.surface != TERMINAL
                outbox.put(
                    key, to, progress_card(task, name, waits.get(task.id), live), task=task.id
                )
                places[task.subject] = to
        return places

    def place(self, project: int, asker: Asker) -> Address | None:
        """Where it was asked, if that may show logs and costs. Else for members, or in private."""
        if project not in self.projects:
            return None
        for surface in sorted(self.surfaces, key=lambda surface: surface != asker.surface):
            channels = [c for c, whole in self.projects[project].channels(surface).items() if whole]
            if channels:
                return Address(
                    surface, asker.channel if asker.channel in channels else channels[-1]
                )
            if surface == asker.surface:
                return Address(surface, user=asker.id)
        return None

    def chat_id(self, asker: Asker, surface: str) -> str:
        if surface == asker.surface:
            return "" if surface == TERMINAL else asker.id
        people = (p for p in self.config.people.values() if p.chat_id(asker.surface) == asker.id)
        return next((person.chat_id(surface) for person in people), "")


def _key(task: Task, to: Address) -> str:
    return f"{to.surface}:{to.channel or to.user}:task:{task.id}"
