"""One row of the desk: the facts about a piece of work, its tier, and the reasons."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

from bot.checks.standing import Standing
from bot.config.settings import Person
from bot.forecast.collisions import Collision, Unknown, superseded
from bot.forges.board import PullRecord
from bot.forges.forge import Ci
from bot.judge.findings import Finding
from bot.judge.judgements import Judgement
from bot.judge.reader import Reading
from bot.tasks.task import Task
from bot.work.piece import Work


class Tier(IntEnum):
    READY = 0
    YOU = 1
    AUTHOR = 2


@dataclass(frozen=True)
class Reason:
    tier: Tier
    text: str
    fix: str = ""
    findings: tuple[Finding, ...] = ()
    collisions: tuple[Collision, ...] = ()
    is_note: bool = False
    unproved: bool = False
    """Nothing is known against the work. It has only not been looked at yet."""
    about_others: bool = False
    """It is about how the work goes with other work, which merging them answers."""


@dataclass(frozen=True)
class Proof:
    standing: Standing
    running: bool = False
    tried: bool = False
    ci: Ci | None = None
    """None until the forge has been asked about its head."""

    @property
    def without_logs(self) -> "Proof":
        outcomes = tuple(replace(o, output="", reason="") for o in self.standing.outcomes)
        standing = replace(self.standing, outcomes=outcomes, reason="")
        return Proof(standing, self.running, ci=self.ci)


class WorkFacts(NamedTuple):
    work: Work
    reading: Reading | None
    """None until it has been read at its head."""
    findings: Sequence[Finding] = ()
    withheld: Sequence[Finding] = ()
    """Findings that count, but that this reader may not see."""
    collisions: Sequence[Collision] = ()
    unknown: Sequence[Unknown] = ()
    proof: Proof | None = None
    task: Task | None = None
    parent: "Row | None" = None
    fixed_in: Sequence[str] = ()
    pull: PullRecord | None = None
    judgement: Judgement | None = None
    """None for work that the model is not going to read."""
    closed_pull: int = 0
    buried: Sequence[Finding] = ()
    """Secrets that only its earlier commits hold."""
    race: str = ""
    """The id of the race that this row stands for."""
    uncommitted: Sequence[Collision] = ()
    """Apart from `collisions`, so that nothing starts an agent over a half-typed edit."""

    @property
    def every_collision(self) -> Sequence[Collision]:
        if not self.uncommitted:
            return self.collisions
        return superseded(self.collisions, self.uncommitted)


@dataclass(frozen=True)
class Row:
    facts: WorkFacts
    tier: Tier
    reasons: tuple[Reason, ...]
    """Those that decide the tier come first."""

    @property
    def work(self) -> Work:
        return self.facts.work

    @property
    def owner(self) -> str:
        return self.facts.task.asker.name if self.facts.task else self.work.owner.author

    def belongs_to(self, person: Person) -> bool:
        opener = self.facts.pull.pull.author.casefold() if self.facts.pull else None
        opened_it = not self.facts.task and person.forge and person.forge.casefold() == opener
        return bool(opened_it) or person.wrote(self.work.owner.email)
