"""The order of a race's entrants, and the reasons for it. Pure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from bot.desk.row import Row
from bot.tasks.races import Race
from bot.tasks.task import GOING, Task
from bot.wording import clipped, counted, listed

NOT_AS_ASKED = "not-as-asked"
_CODE_WITHOUT_RULES = re.compile(
    r"\.(php|rb|java|kt|rs|c|h|cc|cpp|cs|swift|scala|pl|lua|exs?|sql|ps1)$"
)

Grade = Literal["good", "unknown", "bad"]
_GRADES: tuple[Grade, ...] = ("good", "unknown", "bad")
_CRITERIA = ("progress", "checks", "doing what was asked", "open findings", "size")


@dataclass(frozen=True)
class Score:
    """What the desk last saw of an entrant. Without `files`, it has no change."""

    head: str = ""
    checks: Grade = "unknown"
    about_checks: str = "checks unknown"
    asked: Grade = "unknown"
    findings: int = 0
    unread: str = "not read yet"
    """Why there may be more findings than these."""
    added: int = 0
    removed: int = 0
    files: int = 0


@dataclass(frozen=True)
class Placing:
    number: int
    """Its place in the order of entry, which buttons and reactions go by."""
    task: Task
    score: Score | None
    """None until the desk has looked at its latest commit."""
    versus: str = ""
    """What sets it below the entrant above."""

    @property
    def contends(self) -> bool:
        return self.task.state in ("done", "ended") and bool(self.score and self.score.files)

    @property
    def reasons(self) -> tuple[str, ...]:
        if not (score := self.score):
            return ("not looked at yet",) * (self.task.head not in ("", self.task.start))
        if not score.files:
            return ("no change",) * (self.task.state not in GOING)
        asked = {"good": "as asked", "unknown": "not judged", "bad": "not as asked"}[score.asked]
        found = counted(score.findings, "open finding") if score.findings else ""
        read = ", ".join(filter(None, (found, score.unread))) or "no open findings"
        size = f"+{score.added:,} −{score.removed:,}"
        return score.about_checks, asked, read, f"{size} in {counted(score.files, 'file')}"


def score_of(row: Row, head: str, judges_request: bool) -> Score:
    facts, work = row.facts, row.work
    still_open = [finding for finding in facts.findings if finding.is_open]
    judged = bool(facts.judgement and facts.judgement.is_complete)
    asked: Grade = "good" if judged and judges_request else "unknown"
    unread = ""
    if facts.reading is None:
        unread = "not read yet"
    elif facts.reading.unread or (facts.judgement and not judged):
        unread = "not fully read"
    elif not judged and any(_CODE_WITHOUT_RULES.search(file.path) for file in work.files):
        unread = "some code read only for secrets"
    return Score(
        head,
        *_checks(row),
        asked="bad" if any(f.question == NOT_AS_ASKED for f in still_open) else asked,
        findings=len(still_open) + len(facts.buried),
        unread=unread,
        added=work.added,
        removed=work.removed,
        files=len(work.files),
    )


def standings(race: Race) -> list[Placing]:
    """Best first. Once it is over, as they were at that moment."""
    return rank(list(_entries(race)))


def rank(entries: Sequence[Placing]) -> list[Placing]:
    ordered = sorted(entries, key=lambda entry: (_merit(entry), entry.number))
    return ordered[:1] + [replace(b, versus=_versus(a, b)) for a, b in pairwise(ordered)]


def lead(placings: Sequence[Placing]) -> str:
    first = placings[0]
    if not first.contends:
        return "None has a change to pick"
    level = [placing.task.name for placing in placings if _merit(placing) == _merit(first)]
    return f"{listed(level)} {'are level' if level[1:] else 'leads'} ({first.reasons[0]})"


def _entries(race: Race) -> Iterator[Placing]:
    facts = race.contest.facts
    for number, task in enumerate(race.entrants, 1):
        stored = facts.get("scores", {}).get(task.name)
        score = Score(**stored) if stored else None
        if race.ending:
            task = replace(task, state=facts["states"][number - 1], note="", doing="")
        elif score and score.head != task.head:
            score = None
        yield Placing(number, task, score)


def _checks(row: Row) -> tuple[Grade, str]:
    if not row.facts.proof:
        return "unknown", "checks unknown"
    standing = row.facts.proof.standing
    if standing.result == "red":
        red = (o.name for o in standing.outcomes if o.result == "red" and o.required)
        return "bad", f"red: {clipped(listed(list(red), 2), 80)}"
    if standing.edits_checks:
        return "unknown", "changes its own checks"
    if standing.result == "green":
        return "good", "green"
    if standing.here == "green":
        return "good", "green here, the rest left to CI"
    return "unknown", "no checks" if standing.result == "none" else "checks unknown"


def _merit(entry: Placing) -> tuple[tuple[int, ...], ...]:
    """One part for each of the criteria, and less is better. Half a change is not compared."""
    score, state = entry.score, entry.task.state
    if not (score and entry.contends):
        has_change = bool(score and score.files)
        return ((1, state == "dropped", state not in GOING, not has_change, state == "failed"),)
    return (
        (0,),
        (_GRADES.index(score.checks),),
        (_GRADES.index(score.asked),),
        (score.findings, bool(score.unread)),
        (score.added + score.removed, score.files),
    )


def _versus(above: Placing, below: Placing) -> str:
    if not below.contends:
        return ""
    compared = zip(_CRITERIA, _merit(above), _merit(below), strict=True)
    criterion = next((name for name, a, b in compared if a != b), "")
    return f"behind #{above.number} on {criterion}" if criterion else f"level with #{above.number}"
