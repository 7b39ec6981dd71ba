"""What the checks say about one tree, from the results that were kept."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from bot.checks.check import Check, Plan
from bot.checks.exam import edited_files
from bot.checks.filters import applies
from bot.journal.database import Journal

Result = Literal["green", "red", "unknown"]

NOT_RUN = "It has not run."


@dataclass(frozen=True)
class Outcome:
    name: str
    result: Result
    output: str = ""
    """The end of it, masked."""
    reason: str = ""
    """Why it is unknown."""
    seconds: float = 0
    required: bool = True


@dataclass(frozen=True)
class Standing:
    result: Result | Literal["none"]
    outcomes: tuple[Outcome, ...] = ()
    """Of the checks that apply and run here."""
    elsewhere: tuple[str, ...] = ()
    """The checks that apply and cannot run here."""
    edits_checks: tuple[str, ...] = ()
    """See also `exam.edited_sections`, for files that are only partly about checks."""
    reason: str = ""
    """Why it is unknown."""

    @property
    def here(self) -> str:
        """The result of those that run here, whatever is left to CI."""
        results = {outcome.result for outcome in self.outcomes if outcome.required}
        return next((one for one in ("red", "unknown", "green") if one in results), "none")


def standing(
    journal: Journal,
    project_id: int,
    plan: Plan,
    tree: str,
    changed_paths: Sequence[str],
    fresh: Mapping[str, Outcome] | None = None,
) -> Standing:
    """`fresh` holds outcomes by name that count ahead of the kept ones."""
    checks = applicable(plan, changed_paths)
    known = kept(journal, project_id, plan, tree) | dict(fresh or {})
    outcomes = tuple(
        known.get(c.name) or Outcome(c.name, "unknown", reason=NOT_RUN, required=c.required)
        for c in checks
        if c.runs_here
    )
    elsewhere = [check for check in checks if not check.runs_here]
    doubts = [
        *(f"{o.name}: {o.reason}" for o in outcomes if o.required and o.result == "unknown"),
        *(f"{check.name}: {check.reason}" for check in elsewhere if check.required),
        *plan.problems,
    ]
    if checks and not any(outcome.result == "green" for outcome in outcomes):
        doubts.append("No check has passed here.")
    result: Result | Literal["none"]
    if any(outcome.required and outcome.result == "red" for outcome in outcomes):
        result = "red"
    else:
        result = "unknown" if doubts else "green" if checks else "none"
    return Standing(
        result,
        outcomes,
        tuple(check.name for check in elsewhere),
        edited_files(plan, changed_paths),
        doubts[0] if result == "unknown" else "",
    )


def applicable(plan: Plan, changed_paths: Sequence[str]) -> list[Check]:
    checks = [check for check in plan.checks if check.recognised or check.required]
    verdicts = {f: applies(f, changed_paths) for f in {check.filters for check in checks}}
    return [check for check in checks if verdicts[check.filters]]


def kept(journal: Journal, project_id: int, plan: Plan, tree: str) -> dict[str, Outcome]:
    if not plan.checks:
        return {}
    found = journal.run(
        "SELECT * FROM check_results WHERE project = ? AND tree = ?", project_id, tree
    )
    rows = {row["command_hash"]: row for row in found}
    return {
        c.name: Outcome(c.name, row["result"], row["output"], "", row["seconds"], c.required)
        for c in plan.checks
        if (row := rows.get(plan.keys[c.name]))
    }


def keep(journal: Journal, project_id: int, plan: Plan, tree: str, outcome: Outcome) -> None:
    """An unknown says nothing about the tree, so it is not kept."""
    if outcome.result != "unknown":
        journal.run(
            "REPLACE INTO check_results VALUES (?, ?, ?, ?, ?, ?, ?)",
            *(project_id, tree, plan.keys[outcome.name]),
            *(outcome.result, outcome.output, outcome.seconds, time.time()),
        )


def forget_outputs(journal: Journal, before: float, note: str) -> None:
    journal.run(
        "UPDATE check_results SET output = ?1 WHERE at < ? AND output NOT IN ('', ?1)", note, before
    )
