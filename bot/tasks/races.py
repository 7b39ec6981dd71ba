"""A race: the same words for several agents, until a person picks one."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.errors import BadInput
from bot.journal import events
from bot.journal.events import Act
from bot.tasks import orders
from bot.tasks.contests import Contest, Contests
from bot.tasks.errands import Errand, Errands, automatic_cause
from bot.tasks.store import Tasks, slug
from bot.tasks.task import Task

FEWEST, MOST = 2, 4
_ID = re.compile(r"(?:.*:)?(?:race-)?R(\d{1,9})[.,!?]?", re.IGNORECASE)


@dataclass(frozen=True)
class Race:
    contest: Contest
    entrants: Sequence[Task]
    """In the order that they were entered, which gives each its number for good."""

    @property
    def id(self) -> str:
        return self.contest.id

    @property
    def ending(self) -> str:
        """Empty while it is open."""
        return str(self.contest.facts.get("ending", ""))

    @property
    def dollars(self) -> Mapping[str, float]:
        totals: defaultdict[str, float] = defaultdict(float)
        for task in self.entrants:
            for billing, amount in task.dollars.items():
                totals[billing] += amount
        return dict(totals)


def race_number(typed: str) -> int | None:
    found = _ID.fullmatch(typed)
    return int(found[1]) if found else None


def desk_name(contest: int) -> str:
    return f"race-R{contest}"


def why_not_pickable(task: Task) -> str:
    if task.state == "dropped":
        return "was dropped"
    return "failed with no change" * (task.state == "failed" and task.head in ("", task.start))


class Races:
    def __init__(self, tasks: Tasks) -> None:
        self._tasks, self._journal = tasks, tasks.journal
        self._contests = Contests(tasks.journal)

    def numbered(self, numbers: Iterable[int]) -> list[Race]:
        contests = (one for one in self._contests.numbered(numbers) if one.kind == "race")
        return [Race(contest, self._tasks.in_contest(contest.number)) for contest in contests]

    def get(self, number: int) -> Race:
        return self.numbered([number])[0]

    def begin(
        self, contest: Contest, drafts: Sequence[Task], branches: Collection[str], act: Act
    ) -> Race:
        with self._journal.transaction():
            number = self._contests.add(contest, act).number
            for place, draft in enumerate(drafts, 1):
                self._tasks.add(
                    replace(draft, contest=number, part="entrant", workspace="worktree"),
                    f"{slug(draft.request)}-r{number}-{place}",
                    branches,
                    replace(act, cause=act.cause and f"{act.cause}:entrant {place}"),
                )
            return self.get(number)

    def pick(self, id: int, act: Act, publishes: bool) -> Race:
        """The first pick is final. The same pick again changes nothing."""
        with self._journal.transaction():
            task = self._tasks.get(id)
            if not (found := self.numbered([task.contest])):
                raise BadInput(f"{task.name} is not in a race.")
            if task.part == "winner":
                return found[0]
            _refuse_if_over(found[0])
            if why := why_not_pickable(task):
                raise BadInput(f"{task.name} {why}. Pick another, or retry {task.name} first.")
            self._tasks.obey(id, "pick", "", act, lambda t: replace(t, part="winner"))
            if publishes and orders.ended_cleanly(task):
                errand = Errand(project=task.project, kind="publish", subject=task.name)
                Errands(self._journal).request(errand, automatic_cause(task))
            for other in (other for other in found[0].entrants if other.id != id):
                self._tasks.set(other.id, part="loser")
            return self._end(found[0], f"{act.actor.name} picked {task.name}", keeping=id)

    def call_off(self, number: int, act: Act) -> Race:
        with self._journal.transaction():
            race = self.get(number)
            if not events.record(self._journal, race.contest.project, race.id, "drop", act):
                return race
            _refuse_if_over(race)
            return self._end(race, f"{act.actor.name} called it off")

    def overtake(self, landed: Task) -> Race:
        """Somebody merged an entrant. That is no pick, so nobody wins or loses."""
        with self._journal.transaction():
            if (race := self.get(landed.contest)).ending:
                return race
            self._tasks.set(landed.id, part="")
            return self._end(race, f"{landed.name} landed without a pick", keeping=landed.id)

    def refuse_if_out(self, task: Task) -> None:
        if task.part in ("entrant", "loser"):
            kept = f" What {task.name} committed stays on {task.branch}."
            _refuse_if_over(self.get(task.contest), kept * (task.head not in ("", task.start)))

    def _end(self, race: Race, ending: str, keeping: int = 0) -> Race:
        for task in (task for task in race.entrants if task.id != keeping):
            self._tasks.set(task.id, state="dropped", note=f"{race.id} is over: {ending}")
        # The standings stay as they were, though every other entrant is dropped now.
        states = [task.state for task in race.entrants]
        self._contests.note(race.contest.number, ending=ending, states=states)
        return self.get(race.contest.number)


def _refuse_if_over(race: Race, more: str = "") -> None:
    if race.ending:
        raise BadInput(f"{race.id} is over: {race.ending}.{more}")
