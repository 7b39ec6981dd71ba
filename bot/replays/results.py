"""A replay as it stands, read from the journal."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from bot.evals.calibration import FEWEST_FOR_A_RATE
from bot.journal.events import Act
from bot.replays.case import Case, Score, case_from
from bot.replays.ending import OVER
from bot.tasks import budgets, orders
from bot.tasks.contests import Contest, Contests
from bot.tasks.errands import Errand, Errands
from bot.tasks.store import Tasks, task_from
from bot.tasks.task import GOING, Task


@dataclass(frozen=True)
class Count:
    part: int
    whole: int

    @property
    def rate(self) -> float | None:
        return self.part / self.whole if self.whole >= FEWEST_FOR_A_RATE else None


@dataclass(frozen=True)
class Replay:
    contest: Contest
    errand: Errand
    """The search for its cases."""
    tasks: Sequence[Task]
    ceiling: budgets.Ceiling

    @property
    def candidate(self) -> Task:
        return task_from(self.contest.facts["draft"])

    @property
    def state(self) -> str:
        if self.errand.outcome is None:
            return "finding cases"
        # An order given to a case that is over queues it, only for it to be wound up again.
        if not all(task.state in OVER or case_from(task.case).is_decided for task in self.tasks):
            return "running"
        return "stopped" if "stopped_by" in self.contest.facts else "finished"

    @property
    def is_over(self) -> bool:
        return self.state in ("stopped", "finished")

    @property
    def passed_over(self) -> Mapping[str, str]:
        return dict((self.errand.outcome or {}).get("passed_over", {}))

    @property
    def shortfall(self) -> str:
        """Why there are fewer cases than were asked for."""
        outcome = self.errand.outcome or {}
        return str(outcome.get("error") or outcome.get("shortfall", ""))

    @property
    def scored(self) -> list[tuple[Task, Case, Score]]:
        cases = ((task, case_from(task.case)) for task in self.tasks)
        return [(task, case, case.score) for task, case in cases if case.score]

    @property
    def counts(self) -> dict[str, Count]:
        """Each is among the cases for which it is known."""
        scores = [score for _, _, score in self.scored]
        tests, checks = Counter(s.tests for s in scores), Counter(s.checks for s in scores)
        asked = Counter(score.did_what_was_asked for score in scores)
        read = Counter(not s.findings for s in scores if s.changed and (s.findings or not s.unread))
        return {
            "landed_tests_pass": Count(tests["pass"], tests["pass"] + tests["fail"]),
            "checks_green": Count(checks["green"], checks["green"] + checks["red"]),
            "did_what_was_asked": Count(asked[True], asked[True] + asked[False]),
            "no_findings": Count(read[True], read.total()),
        }


def total(amounts: Iterable[Mapping[str, float]]) -> dict[str, float]:
    dollars: defaultdict[str, float] = defaultdict(float)
    for amount in amounts:
        for billing in amount:
            dollars[billing] += amount[billing]
    return dict(dollars)


def begin(tasks: Tasks, contest: Contest, act: Act) -> Contest:
    with tasks.journal.transaction():
        contest = Contests(tasks.journal).add(contest, act)
        errand = Errand(project=contest.project, kind="replay", subject=contest.id)
        Errands(tasks.journal).request(errand, _cause(contest))
    return contest


def stop(tasks: Tasks, contest: Contest, act: Act) -> None:
    who = act.actor.name
    with tasks.journal.transaction():
        Contests(tasks.journal).note(contest.number, stopped_by=who)
        for task in tasks.in_contest(contest.number):
            if task.state in GOING:
                own = replace(act, cause=act.cause and f"{act.cause}:{task.id}")
                tasks.obey(task.id, "stop", "", own, partial(orders.stop, who=who))


def standing(tasks: Tasks, contest: Contest) -> Replay:
    journal = tasks.journal
    # The errand is read first: once it is over, every task is there.
    errand = Errands(journal).caused_by(_cause(contest), contest.project)
    assert errand
    ceiling = budgets.shared(journal, contest.number)
    return Replay(contest, errand, tasks.in_contest(contest.number), ceiling)


def _cause(contest: Contest) -> str:
    return f"cases of {contest.id}"
