"""The judge's own score: what it raised, and what people then said. Pure."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from bot.judge.findings import Finding
from bot.judge.verdicts import ORCHESTRATOR, in_force

FEWEST_FOR_A_RATE = 5
RULES_ONLY = "rules only"
_BANDS = ((0.9, "0.9–1.0"), (0.8, "0.8–0.9"), (0, "under 0.8"))
BANDS = (*(name for _, name in _BANDS), RULES_ONLY)


@dataclass(frozen=True)
class Score:
    raised: int
    real: int
    not_real: int
    orchestrator_real: int
    orchestrator_not_real: int

    @property
    def ruled(self) -> int:
        return self.real + self.not_real

    @property
    def rate(self) -> float | None:
        return self.real / self.ruled if self.ruled >= FEWEST_FOR_A_RATE else None


def band(finding: Finding) -> str:
    if not finding.opinion:
        return RULES_ONLY
    return next(name for floor, name in _BANDS if finding.opinion.raised.probability >= floor)


def score(findings: Iterable[Finding]) -> Score:
    findings = list(findings)
    people = [finding.is_real_to_people for finding in findings if finding.persons_ruling]
    its_own = [
        [v for v in in_force(finding.history) if v.actor.route == ORCHESTRATOR]
        for finding in findings
    ]
    machine = [verdicts[-1].kind != "not-real" for verdicts in its_own if verdicts]
    return Score(
        len(findings), *(said.count(real) for said in (people, machine) for real in (True, False))
    )


def scores(findings: Iterable[Finding], by: Callable[[Finding], str]) -> dict[str, Score]:
    groups = defaultdict(list)
    for finding in findings:
        groups[by(finding)].append(finding)
    return {name: score(group) for name, group in groups.items()}


def total(parts: Iterable[Score]) -> Score:
    counts = [(0, 0, 0, 0, 0), *(tuple(vars(part).values()) for part in parts)]
    return Score(*map(sum, zip(*counts, strict=True)))
