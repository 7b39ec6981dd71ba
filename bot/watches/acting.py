"""Turns a sighting into a task, once: for its watch, or for the person who pressed the button."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from bot.config.settings import Config
from bot.desk.lookout import Lookout
from bot.errors import BadInput, LanddeskError
from bot.journal.database import Journal
from bot.journal.events import Act, Actor
from bot.secrets import mask
from bot.tasks import drafting, orders
from bot.tasks.store import Tasks, slug
from bot.tasks.task import Asker, Task
from bot.watches import limits, sightings
from bot.watches.catalogue import Entry
from bot.watches.sightings import Found, Sightings
from bot.watches.standing import Standings
from bot.wording import clipped


@dataclass(frozen=True)
class Dispatcher:
    """Call its methods inside a transaction."""

    config: Config
    lookout: Lookout
    journal: Journal

    def act(self, entry: Entry, earlier: Sightings, on_the_desk: Collection[str]) -> None:
        tasks, name = Tasks(self.journal), entry.watch.name
        asker = Asker(f"watch {name}", f"the {name} watch", "")
        act = Act(Actor(asker.id, asker.name, ""))
        started = self._retry_failed_starts(earlier, act)
        for found in earlier.waiting():
            same_thing = earlier.about(found.sighting.thing)
            remedy = found.sighting.remedy
            assert remedy
            ids = {remedy.task, *(other.task or 0 for other in same_thing)}
            known = {task.id: task for task in tasks.numbered(ids)}
            if hold := limits.hold_on(found, same_thing, known, started, on_the_desk):
                is_news = hold.for_good and hold.why != found.note
                held = replace(found, note=hold.why, waiting=not hold.for_good)
                sightings.save(
                    self.journal, held, sightings.GIVEN_UP if is_news else sightings.CHANGED
                )
                continue
            try:
                started.add(self.start(found, asker, act, entry.settings.agent).id)
            except LanddeskError as error:
                note = f"No agent could be started; the next look tries again. {error}"
                sightings.save(self.journal, replace(found, note=note))

    def start(self, found: Found, asker: Asker, act: Act, agent: str, words: str = "") -> Task:
        tasks, project, remedy = Tasks(self.journal), self.lookout.project, found.sighting.remedy
        if not remedy:
            raise BadInput(f"{found.id} is only for your information. No agent can act on it.")
        if found.task:
            name = tasks.get(found.task).name
            raise BadInput(f"{name} was already started for {found.id}. You can retry {name}.")
        request = "\n\n".join(filter(None, (remedy.request, words)))
        if remedy.task:
            message = f"{request}\n{remedy.evidence}".strip()
            task = tasks.obey(
                *(remedy.task, "tell", found.id, act),
                lambda task: replace(
                    orders.tell(task, asker.name, message),
                    watch=found.watch,
                    bring=(*task.bring, *remedy.bring),
                ),
            )
        else:
            agent = "" if remedy.bumps else drafting.usable_agent(self.config, project, agent)
            state = self.journal.file.parent
            draft = replace(
                drafting.draft(self.config, project, found.project, state, asker, request, agent),
                # Nobody is there to keep an unasked agent out of a person's checkout.
                workspace="worktree",
                watch=found.watch,
                title=clipped(mask(remedy.title), 100),
                start=remedy.start,
                fixes=remedy.fixes,
                bumps=remedy.bumps,
                outside=remedy.outside,
                conversation=(remedy.evidence,) if remedy.evidence else (),
            )
            task = tasks.add(draft, slug(remedy.name), self.lookout.task_branches(), act)
        by = asker.name if asker.surface else ""
        taken = replace(found, task=task.id, attempts=1, waiting=False, note="", started_by=by)
        sightings.save(self.journal, taken, "started", Act(act.actor))
        Standings(self.journal, found.project).count(found.watch, agents=1)
        return task

    def _retry_failed_starts(self, earlier: Sightings, act: Act) -> set[int]:
        tasks, retried = Tasks(self.journal), set[int]()
        failed = {task.id for task in tasks.in_states("failed") if limits.never_got_going(task)}
        for found in earlier.under_way() if failed else ():
            same_thing = earlier.about(found.sighting.thing)
            attempts = sum(other.attempts for other in same_thing if other.state != "over")
            gives_up = found.sighting.remedy and found.sighting.remedy.gives_up
            may = (attempts if gives_up else found.attempts) < limits.MOST_ATTEMPTS
            if found.task in failed and may and len(retried) < limits.MOST_AGENTS_PER_LOOK:
                retried.add(tasks.obey(found.task, "retry", found.id, act, orders.retry).id)
                sightings.save(self.journal, replace(found, attempts=found.attempts + 1))
            elif found.task in failed and not may and not found.note:
                note = (
                    f"Its agent would not start, so it needs a person: {tasks.get(found.task).gist}"
                )
                sightings.save(self.journal, replace(found, note=note), sightings.GIVEN_UP)
        return retried
