"""From the checks on a whole landing order to who is at fault, if anybody is."""

from collections.abc import Awaitable, Sequence
from dataclasses import replace
from typing import Protocol

from bot.checks.standing import Outcome, Standing
from bot.errors import LanddeskError
from bot.landing.narrowing import Pieces, narrow, with_parents
from bot.landing.trials import Trial
from bot.work.piece import Work


class Run(Protocol):
    def __call__(self, pieces: Pieces, only: str = "", again: bool = False) -> Awaitable[Standing]:
        """Runs every check, or `only` one, with these pieces merged into the base."""


async def diagnose(trial: Trial, works: Sequence[Work], run: Run, again: bool) -> Trial:
    everything = tuple(trial.heads)
    standing = await run(everything, again=again)
    if standing.result == "green":
        return replace(trial, result="green")
    if standing.result != "red":
        return replace(trial, reason=standing.reason or "No checks apply. See checks.")
    doubts = []
    for red in (o for o in standing.outcomes if o.required and o.result == "red"):
        failed = replace(trial, check=red.name, output=red.output)
        found = await _base_in_doubt(failed, run, again) or await _blamed(failed, works, run, again)
        if found.result == "red":
            return found
        doubts.append(found)
    return replace(doubts[0], flaky=any(doubt.flaky for doubt in doubts))


async def _base_in_doubt(failed: Trial, run: Run, again: bool) -> Trial | None:
    check, base = failed.check, failed.base
    (alone,) = (await run((), check, again)).outcomes
    if alone.result == "red" and not again:  # A kept result may come from an outage.
        (alone,) = (await run((), check, again=True)).outcomes
    if alone.result == "red":
        reason = f"{check} is red on {base} itself, so it says nothing about this work."
        return replace(failed, reason=reason, output=alone.output)
    if alone.result == "unknown":
        return replace(
            failed, reason=f"{check} failed, and gave no result on {base}: {alone.reason}"
        )
    return None


class _NotRepeated(Exception):
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


async def _blamed(failed: Trial, works: Sequence[Work], run: Run, again: bool) -> Trial:
    """Nobody is blamed unless their own tree fails twice."""
    check, parents = failed.check, {work.name: work.parent for work in works}
    results: list[str] = []

    async def repeated(pieces: Pieces) -> Outcome:
        (outcome,) = (await run(pieces, check, again=True)).outcomes
        if outcome.result != "red":
            raise _NotRepeated(outcome)
        return outcome

    async def fails(pieces: Pieces) -> bool:
        # By now any pair would have been found. After a flake, the search would be at its longest.
        if len(results) == 2 * len(works).bit_length() + 1 and "red" not in results:
            await repeated(tuple(parents))
        (outcome,) = (await run(pieces, check, again)).outcomes
        if outcome.result == "unknown":
            raise LanddeskError(outcome.reason)
        results.append(outcome.result)
        return outcome.result == "red"

    culprits: Pieces = ()
    reason = ""
    try:
        try:
            culprits = with_parents(parents, await narrow(parents, fails))
        except LanddeskError as error:
            reason = f"{check} fails, but no culprit was found: {error}"
        output = (await repeated(culprits or tuple(parents))).output
    except _NotRepeated as second:
        if second.outcome.result == "green":
            reason = f"{check} is flaky: it failed and then passed on the same tree."
            return replace(failed, reason=reason, flaky=True)
        reason = f"{check} failed, and then gave no result: {second.outcome.reason}"
        return replace(failed, reason=reason)
    return replace(failed, result="red", culprits=culprits, reason=reason, output=output)
