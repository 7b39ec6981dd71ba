"""From the checks on a whole landing order to who is at fault, if anybody is."""

from collections.abc import Awaitable, Sequence
from dataclasses import replace
from typing import Protocol

from bot.checks.standing import Outcome, Standing
from bot.errors import LanddeskError
from bot.landing.narrowing import Pieces, narrow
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
        if not (doubt := await _doubt(failed, run, again)):
            return await _narrowed(replace(failed, result="red"), works, run, again)
        doubts.append(doubt)
    return replace(doubts[0], flaky=any(doubt.flaky for doubt in doubts))


async def _doubt(failed: Trial, run: Run, again: bool) -> Trial | None:
    """None when the check passes on the base, and fails a second time with the work."""
    check, base = failed.check, failed.base
    (alone,) = (await run((), check, again)).outcomes
    if alone.result == "red":
        reason = f"{check} is red on {base} itself, so it says nothing about this work."
        return replace(failed, reason=reason, output=alone.output)
    if alone.result == "unknown":
        return replace(
            failed, reason=f"{check} failed, and gave no result on {base}: {alone.reason}"
        )
    (second,) = (await run(tuple(failed.heads), check, again=True)).outcomes
    if second.result == "green":
        reason = f"{check} is flaky: it failed and then passed on the same tree."
        return replace(failed, reason=reason, flaky=True)
    if second.result == "unknown":
        return replace(failed, reason=f"{check} failed, and then gave no result: {second.reason}")
    return None


async def _narrowed(failed: Trial, works: Sequence[Work], run: Run, again: bool) -> Trial:
    reds: list[Outcome] = []

    async def fails(pieces: Pieces) -> bool:
        (outcome,) = (await run(pieces, failed.check, again)).outcomes
        if outcome.result == "unknown":
            raise LanddeskError(outcome.reason)
        reds.extend([outcome] * (outcome.result == "red"))
        return outcome.result == "red"

    try:
        culprits = await narrow({work.name: work.parent for work in works}, fails)
    except LanddeskError as error:
        return replace(failed, reason=f"{failed.check} fails, but no culprit was found: {error}")
    return replace(failed, culprits=culprits, output=reds[-1].output if reds else failed.output)
