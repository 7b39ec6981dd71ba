"""What is wrong with a piece of work that its author could mend."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.checks.standing import Outcome
from bot.desk.row import Row
from bot.desk.tiers import where
from bot.judge.findings import Finding
from bot.tasks.replies import AGENT, claims_fixed
from bot.tasks.task import Trial
from bot.wording import listed


@dataclass(frozen=True)
class Problems:
    red: Sequence[Outcome] = ()
    findings: Sequence[Finding] = ()
    conflicts: Sequence[str] | None = None
    """The paths in which it conflicts with the base."""
    unproved: Trial | None = None
    unmerged: Sequence[str] = ()

    @property
    def summary(self) -> str:
        """Empty when there are none."""
        named = [f"{finding.id} ({finding.asked.title})" for finding in self.findings]
        parts = [f"red: {listed([outcome.name for outcome in self.red])}"] if self.red else []
        parts += [f"open: {listed(named)}"] if named else []
        if self.conflicts is not None:
            parts.append(f"conflicts with the base in {where(self.conflicts)}")
        parts += [f"not proved: {self.unproved.missing}"] if self.unproved else []
        parts += (
            [f"has not merged {listed([c[:9] for c in self.unmerged])}"] if self.unmerged else []
        )
        return "; ".join(parts)


def problems_in(row: Row) -> Problems:
    facts = row.facts
    outcomes = facts.proof.standing.outcomes if facts.proof else ()
    with_base = (c for c in facts.collisions if c.with_base and c.is_own)
    trial = facts.task and facts.task.trial
    return Problems(
        [outcome for outcome in outcomes if outcome.result == "red" and outcome.required],
        list(filter(_is_the_authors, facts.findings)),
        next((collision.paths for collision in with_base), None),
        trial if trial and trial.missing and trial.mendable else None,
        facts.task.bring if facts.task else (),
    )


def _is_the_authors(finding: Finding) -> bool:
    """One that was answered waits on a person, unless the answer was a fix that did not work."""
    if not finding.is_open or (finding.opinion and finding.opinion.lapsed):
        return False
    last = finding.answers[-1] if finding.answers and not finding.verdict else None
    return last is None or (last.actor.route == AGENT and claims_fixed(last.text))
