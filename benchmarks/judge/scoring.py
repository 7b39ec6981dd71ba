"""Holds what a reader flagged against the labels, and reports precision and recall."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from benchmarks.judge.labelled import Case, Place
from bot.judge.questions import QUESTIONS

NEAR_LINES = 5
"""A query may be flagged where it is built or where it is run."""

Kind = Literal["found", "missed", "false alarm"]


@dataclass(frozen=True)
class Reading:
    case: Case
    flagged: Sequence[Place]
    not_judged: str = ""
    """The cause. Such a case enters no figure, whatever was flagged before the reading failed."""


@dataclass(frozen=True)
class Mark:
    kind: Kind
    case: Case
    place: Place


def together(rules: Reading, model: Reading) -> Reading:
    flagged = [*rules.flagged, *model.flagged]
    return Reading(rules.case, flagged, rules.not_judged or model.not_judged)


def marks(reading: Reading) -> Iterator[Mark]:
    """The same thing flagged twice counts once, whether it is right or wrong."""
    case = reading.case
    for place in case.expected:
        found = any(_same(place, flag) for flag in reading.flagged)
        yield Mark("found" if found else "missed", case, place)
    counted = [*case.expected]
    for flag in reading.flagged:
        if flag.question not in case.tolerated and not any(_same(flag, c) for c in counted):
            counted.append(flag)
            yield Mark("false alarm", case, flag)


def _same(one: Place, other: Place) -> bool:
    is_near = one.path == other.path and abs(one.line - other.line) <= NEAR_LINES
    return one.question == other.question and (is_near or QUESTIONS[one.question].whole)


def report(reader: str, readings: Sequence[Reading]) -> Iterator[str]:
    judged = [reading for reading in readings if not reading.not_judged]
    yield f"{reader}: {len(judged)} judged, {len(readings) - len(judged)} not judged"
    if judged:
        yield from _figures(judged)
    for cause in dict.fromkeys(r.not_judged for r in readings if r.not_judged):
        names = ", ".join(r.case.name for r in readings if r.not_judged == cause)
        yield f"  not judged, since {cause}: {names}"


def _figures(judged: Sequence[Reading]) -> Iterator[str]:
    every = [mark for reading in judged for mark in marks(reading)]
    yield f"  {'':24}{'precision':>16}{'recall':>18}"
    for question in QUESTIONS:
        yield _row(question, [mark for mark in every if mark.place.question == question])
    yield _row("overall", every)
    clean = {reading.case.name for reading in judged if not reading.case.expected}
    alarmed = clean & {mark.case.name for mark in every}
    yield f"  clean changes with a false alarm: {len(alarmed)} of {len(clean)}"
    for kind in ("missed", "false alarm"):
        for mark in (mark for mark in every if mark.kind == kind):
            place = mark.place
            yield f"  {kind}: {mark.case.name} ({place.question}, {place.path}:{place.line})"


def _row(title: str, among: Sequence[Mark]) -> str:
    count = Counter(mark.kind for mark in among)
    precision = _share(count["found"], count["found"] + count["false alarm"])
    recall = _share(count["found"], count["found"] + count["missed"])
    return f"  {title:24}{precision}  {recall}"


def _share(part: int, whole: int) -> str:
    rate = f"{part / whole:.2f}" if whole else "-"
    return f"{rate:>4} {f'({part} of {whole})':>11}"
