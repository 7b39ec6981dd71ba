"""One look at a project: its work, findings and forecast at a moment, as rows."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from bot.config.settings import Project
from bot.desk.race_row import race_row
from bot.desk.row import Proof, Row, WorkFacts
from bot.desk.tiers import place, position
from bot.forecast.collisions import NO_FORECAST, Forecast
from bot.forecast.folding import folded
from bot.forecast.lines import Lines
from bot.forecast.warnings import Group, groups
from bot.forges.board import PullRecord
from bot.judge.findings import Finding
from bot.judge.judgements import Judgement
from bot.judge.reader import Reading
from bot.memo import Memo
from bot.tasks.races import Race, desk_name
from bot.tasks.task import Task
from bot.work.branches import Trunk
from bot.work.piece import Work
from bot.work.survey import RECENT


@dataclass(frozen=True)
class Look:
    project: Project
    project_id: int
    trunk: Trunk
    at: float
    works: Sequence[Work]
    """Also holds old work that is off the desk but still has findings."""
    readings: Mapping[str, Reading]
    findings: Sequence[Finding]
    forecast_by_entrant: Forecast
    """Of committed heads."""
    lines: Lines
    live: Forecast = NO_FORECAST
    """What uncommitted edits add to that."""
    older: frozenset[str] = frozenset()
    """Branches that have not moved lately. Some may have landed."""
    problems: Sequence[str] = ()
    withheld: Sequence[Finding] = ()
    pushed_base: str = ""
    proofs: Mapping[str, Proof] = field(default_factory=dict)
    tasks: Mapping[str, Task] = field(default_factory=dict)
    """By the name of their work."""
    pulls: Mapping[int, PullRecord] = field(default_factory=dict)
    polled_at: float = 0
    closed_pulls: Mapping[str, int] = field(default_factory=dict)
    buried: Sequence[Finding] = ()
    judgements: Mapping[str, Judgement] = field(default_factory=dict)
    races: Sequence[Race] = ()
    """The open ones."""
    folds_races: bool = False
    memo: Memo = field(default_factory=Memo, compare=False, repr=False)
    """For what follows from a look. It is shared with the project's later looks."""
    placed: Memo = field(default_factory=Memo, compare=False, repr=False)
    """Likewise for rows, by name."""

    @property
    def base(self) -> str:
        return self.trunk.name

    @cached_property
    def forecast(self) -> Forecast:
        join = partial(self.committed.joined, self._folded_live)
        return self.memo.of("forecast", join, self.committed, self._folded_live)

    @cached_property
    def groups(self) -> list[Group]:
        forecast = self.forecast
        return self.memo.of("groups", lambda: groups(forecast.real.values()), forecast)

    @cached_property
    def by_name(self) -> dict[str, Work]:
        return {work.name: work for work in self.works}

    @cached_property
    def committed(self) -> Forecast:
        return self._folded("committed", self.forecast_by_entrant)

    @cached_property
    def _folded_live(self) -> Forecast:
        return self._folded("live", self.live)

    def _folded(self, which: str, forecast: Forecast) -> Forecast:
        races = entrants_among(self.tasks)
        if not (races and (forecast.collisions or forecast.unknown)):
            return forecast
        return self.memo.of(which, partial(folded, forecast, races), forecast, races)

    @property
    def winners(self) -> dict[str, str]:
        """By the name that their race had on the desk."""
        return {desk_name(t.contest): name for name, t in self.tasks.items() if t.part == "winner"}

    @cached_property
    def overview(self) -> "Look":
        """For the desk and for notices: a race is one row, and its findings wait for the pick."""
        if not (entrants := entrants_among(self.tasks)):
            return self
        findings = [finding for finding in self.findings if finding.work not in entrants]
        return replace(self, findings=findings, folds_races=True)

    @cached_property
    def dormant(self) -> frozenset[str]:
        """On the desk only for its pull request, so what is wrong with it is no news."""
        return frozenset(w.name for w in self.works if w.pull and self.at - w.moved_at > RECENT)

    @cached_property
    def rows(self) -> list[Row]:
        shown = {work.name: work for work in self.works if work.recent}
        fixes = defaultdict(list)
        for name in sorted(shown.keys() & self.tasks.keys()):
            fixes[self.tasks[name].fixes].append(name)
        # Agents and typing change a few rows all the time. The rest are taken over whole.
        doubted = (name for doubt in self.live.unknown for name in (doubt.a, doubt.b))
        busy = {*self.tasks, *fixes, *self.live.by_work, *doubted} - {""}
        while above := {w.name for w in shown.values() if w.parent in busy} - busy:
            busy |= above
        calm = {name: work for name, work in shown.items() if name not in busy}
        rows = self.memo.of(
            "calm rows",
            lambda: self._placed(calm, {}, {}),
            *(calm, self.readings, self.findings, self.withheld, self.committed, self.proofs),
            *(self.pulls, self.judgements, self.closed_pulls, self.buried),
        )
        rows = self._placed(shown, rows, fixes)
        if self.folds_races:
            for race in self.races:
                name = desk_name(race.contest.number)
                made, live = (f.by_work.get(name, []) for f in (self.committed, self._folded_live))
                if row := race_row(race, rows, made, live, self.trunk):
                    rows[name] = row
            entrants = entrants_among(self.tasks)
            rows = {name: row for name, row in rows.items() if name not in entrants}
        return sorted(rows.values(), key=position)

    def _placed(
        self, shown: Mapping[str, Work], known: Mapping[str, Row], fixes: Mapping[str, list[str]]
    ) -> dict[str, Row]:
        """The known rows, and one for each other piece of work."""
        findings, withheld = _by_work(self.findings), _by_work(self.withheld)
        entrants, rows = entrants_among(self.tasks), dict(known)
        waiting = [work for name, work in shown.items() if name not in rows]
        while waiting:
            name = (work := waiting.pop()).name
            if work.parent in shown and work.parent not in rows:
                waiting += [work, shown[work.parent]]
                continue
            committed = self.forecast_by_entrant if name in entrants else self.committed
            live = self.live if name in entrants else self._folded_live
            own = [commit.id for commit in work.commits]
            facts = WorkFacts(
                work,
                self.readings.get(name),
                findings[name],
                withheld[name],
                committed.by_work.get(name, []),
                [*committed.doubts_by_work.get(name, ()), *live.doubts_by_work.get(name, ())],
                self.proofs.get(name),
                self.tasks.get(name),
                rows.get(work.parent),
                fixes.get(name, []),
                self.pulls.get(work.pull),
                self.judgements.get(name),
                next(filter(None, map(self.closed_pulls.get, own)), 0) * (not work.pull),
                [finding for finding in self.buried if finding.head in own],
                uncommitted=live.by_work.get(name, []),
            )
            rows[name] = self.placed.of(name, partial(place, facts), facts)
        return rows

    @cached_property
    def for_public(self) -> "Look":
        """Only pushed work, without security findings or anything about this machine."""
        hidden = {work.name for work in self.works if not work.pushed}
        hidden.update(entrants_among(self.tasks))
        hidden |= {work.name for work in self.works if work.parent in hidden}
        pushed = [finding for finding in self.findings if finding.work not in hidden]
        owner = {commit.id: work.name for work in self.works for commit in work.commits}
        buried = [replace(f, work=owner[f.head], state="range") for f in self.buried]
        return replace(
            self,
            works=[
                replace(work, aliases=(), worktree=None, diverged=False)
                for work in self.works
                if work.name not in hidden
            ],
            findings=[finding for finding in pushed if not finding.asked.security],
            withheld=[*(finding for finding in pushed if finding.asked.security), *buried],
            buried=(),
            forecast_by_entrant=self.forecast_by_entrant.without(hidden),
            live=NO_FORECAST,
            races=(),
            older=frozenset(),
            proofs={name: proof.without_logs for name, proof in self.proofs.items()},
            tasks={},
            judgements={
                name: replace(judgement, failure=judgement.failure and "a member can see why")
                for name, judgement in self.judgements.items()
            },
            problems=["The last fetch failed, so this may be behind."] if self.problems else [],
        )

    def seen_by(self, everything: bool) -> "Look":
        return self if everything else self.for_public


def entrants_among(tasks: Mapping[str, Task]) -> dict[str, str]:
    """Each entrant's work, and the name of its race on the desk."""
    return {name: desk_name(task.contest) for name, task in tasks.items() if task.part == "entrant"}


def _by_work(findings: Sequence[Finding]) -> dict[str, list[Finding]]:
    grouped = defaultdict(list)
    for finding in findings:
        grouped[finding.work].append(finding)
    return grouped
