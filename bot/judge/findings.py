"""Findings as the journal holds them, with what people have said about each."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from bot.journal import events
from bot.journal.database import Journal
from bot.journal.events import Act, Event
from bot.judge.questions import QUESTIONS, Question, rank
from bot.judge.verdicts import ANSWER, WITHDRAWN, Verdict, in_force

State = Literal["present", "gone", "closed", "range"]
"""Closed: its work landed or was deleted. Range: found in commits that are not on the desk."""

_ID = re.compile(r"#?F?(\d{1,15})", re.IGNORECASE)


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
    opinion: object = None
    history: tuple[Event, ...] = ()

    @property
    def id(self) -> str:
        return f"F{self.number}"

    @property
    def asked(self) -> Question:
        return QUESTIONS[self.question]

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
        found = (Finding(**row, history=tuple(history[f"F{row['number']}"])) for row in rows)
        return sorted(found, key=lambda finding: (finding.severity, finding.number))
