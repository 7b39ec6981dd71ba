"""Findings as the journal holds them, with what people have said about each."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Literal

from bot.journal import events
from bot.journal.database import Journal
from bot.journal.events import Act, Event
from bot.judge.model.raised import Raised
from bot.judge.questions import QUESTIONS, Question, rank
from bot.judge.verdicts import (
    ANSWER,
    ORCHESTRATOR,
    SCRIPTED,
    VERDICTS,
    WITHDRAWN,
    Verdict,
    in_force,
)

if TYPE_CHECKING:
    from bot.judge.identity import Place

State = Literal["present", "gone", "closed", "range"]
"""Closed: its work landed or was deleted. Range: found in commits that are not on the desk."""

RULES, MODEL, BOTH = "rules", "model", "both"
"""Sources."""

_NOT_PEOPLE = (SCRIPTED, ORCHESTRATOR)
_ID = re.compile(r"#?F?(\d{1,15})", re.IGNORECASE)


@dataclass(frozen=True)
class Opinion:
    """What the model said when it first raised a finding, and what it had been asked."""

    raised: Raised
    model: str
    wording: str
    title: str
    asks: str
    security: bool
    lapsed: bool = False
    """It was ruled real and its code is still there, but the model no longer raises it."""


@dataclass(frozen=True)
class Finding:
    number: int
    project: int
    work: str
    head: str
    state: State
    question: str
    path: str
    line: int
    excerpt: str
    scope: str
    code_hash: str
    source: str
    start: str = ""
    opinion: Opinion | None = None
    history: tuple[Event, ...] = ()

    @property
    def id(self) -> str:
        return f"F{self.number}"

    @property
    def asked(self) -> Question:
        if not (opinion := self.opinion):
            return QUESTIONS[self.question]
        own = Question(self.question, opinion.title, opinion.asks, opinion.security)
        return replace(QUESTIONS.get(self.question, own), asks=opinion.asks)

    @property
    def persons_ruling(self) -> Event | None:
        by_people = (v for v in in_force(self.history) if v.actor.route not in _NOT_PEOPLE)
        return next(reversed(list(by_people)), None)

    @property
    def is_real_to_people(self) -> bool:
        return self.persons_ruling is not None and self.persons_ruling.kind != "not-real"

    @property
    def ruling(self) -> Event | None:
        return next(reversed(in_force(self.history)), None)

    @property
    def verdict(self) -> str | None:
        """An accepted finding counts as real."""
        if self.ruling is None:
            return None
        return "not-real" if self.ruling.kind == "not-real" else "real"

    @property
    def answers(self) -> list[Event]:
        return [event for event in self.history if event.kind == ANSWER]

    @property
    def is_settled(self) -> bool:
        """Ruled not real, or accepted."""
        return self.ruling is not None and self.ruling.kind != "real"

    @property
    def is_open(self) -> bool:
        return self.state in ("present", "range") and not self.is_settled

    @property
    def severity(self) -> tuple[int, str, int]:
        return rank(self.question), self.path, self.line


def number_in(typed: str) -> int | None:
    found = _ID.fullmatch(typed.rstrip(".,:;"))
    return int(found[1]) if found else None


class Findings:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def get(self, number: int) -> Finding | None:
        return next(iter(self.numbered([number])), None)

    def numbered(self, numbers: Iterable[int]) -> list[Finding]:
        return self._where("number IN (SELECT value FROM json_each(?))", json.dumps(list(numbers)))

    def in_states(self, project: int, *states: State) -> list[Finding]:
        return self._where(
            "project = ? AND state IN (SELECT value FROM json_each(?))", project, json.dumps(states)
        )

    def with_code(self, project: int, code_hashes: Iterable[str]) -> list[Finding]:
        return self._where(
            "project = ? AND code_hash IN (SELECT value FROM json_each(?))",
            *(project, json.dumps(list(code_hashes))),
        )

    def present_in(self, project: int, work: str) -> list[Finding]:
        return self._where("project = ? AND work = ? AND state = 'present'", project, work)

    def in_works(self, project: int, works: Iterable[str]) -> list[Finding]:
        return self._where(
            "project = ? AND work IN (SELECT value FROM json_each(?))",
            *(project, json.dumps(list(works))),
        )

    def buried_secrets(self, project: int, commits: Iterable[str]) -> list[Finding]:
        """Those that are in these commits, though not in the change as it stands."""
        found = self._where(
            "project = ? AND question = 'committed-secret' AND state IN ('gone', 'range')"
            " AND head IN (SELECT value FROM json_each(?))",
            *(project, json.dumps(list(commits))),
        )
        return [finding for finding in found if not finding.is_settled]

    def ruled(self, project: int) -> list[Finding]:
        """Those that ever had a verdict."""
        verdicts = "SELECT 1 FROM events WHERE subject = 'F' || number AND kind IN (?, ?, ?)"
        return self._where(f"project = ? AND EXISTS ({verdicts})", project, *VERDICTS)

    def add(
        self,
        project: int,
        place: "Place",
        work: str,
        start: str,
        head: str,
        state: State,
        opinion: Opinion | None = None,
    ) -> int:
        number: int = self._journal.run(
            "INSERT INTO findings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
            " RETURNING number",
            *(project, work, head, state, *place, MODEL if opinion else RULES, start),
            opinion and json.dumps(asdict(opinion)),
        )[0]["number"]
        events.record(self._journal, project, f"F{number}", state)
        return number

    def move(
        self, finding: Finding, place: "Place", work: str, start: str, head: str, state: State
    ) -> None:
        self._journal.run(
            "UPDATE findings SET work = ?, start = ?, head = ?, path = ?, line = ?, excerpt = ?,"
            " scope = ? WHERE number = ?",
            *(work, start, head, place.path, place.line, place.excerpt, place.scope),
            finding.number,
        )
        if finding.state != state:
            self.set_state(finding, state)

    def set_state(self, finding: Finding, state: State) -> None:
        self._journal.run("UPDATE findings SET state = ? WHERE number = ?", state, finding.number)
        events.record(self._journal, finding.project, finding.id, state)

    def set_opinion(self, finding: Finding, opinion: Opinion, source: str) -> None:
        self._journal.run(
            "UPDATE findings SET opinion = ?, source = ? WHERE number = ?",
            *(json.dumps(asdict(opinion)), source, finding.number),
        )

    def decide(self, finding: Finding, verdict: Verdict, why: str, act: Act) -> None:
        events.record(self._journal, finding.project, finding.id, verdict, act, why)

    def answer(self, finding: Finding, words: str, act: Act) -> None:
        events.record(self._journal, finding.project, finding.id, ANSWER, act, words)

    def withdraw_reaction(self, finding: Finding, verdict: str, act: Act) -> None:
        events.record(self._journal, finding.project, finding.id, WITHDRAWN, act, verdict)

    def _where(self, condition: str, *values: object) -> list[Finding]:
        """Worst first."""
        rows = self._journal.run(f"SELECT * FROM findings WHERE {condition}", *values)
        history = defaultdict(list)
        for event in events.about(self._journal, (f"F{row['number']}" for row in rows)):
            history[event.subject].append(event)
        found = (_finding(row, history[f"F{row['number']}"]) for row in rows)
        return sorted(found, key=lambda finding: (finding.severity, finding.number))


def _finding(row: sqlite3.Row, history: list[Event]) -> Finding:
    stored = dict(row)
    if opinion := stored["opinion"] and json.loads(stored["opinion"]):
        stored["opinion"] = Opinion(**opinion | {"raised": Raised(**opinion["raised"])})
    return Finding(**stored, history=tuple(history))
