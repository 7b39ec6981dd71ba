"""Keeps the model's findings in step with its readings. It never touches what a rule found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.judge.findings import BOTH, MODEL, Finding, Findings, Opinion, State
from bot.judge.identity import Place
from bot.judge.model.raised import Dismissed, Judged, Raised
from bot.judge.questions import Question

_NEAR_LINES = 2
_MOST_DISMISSED = 50


@dataclass(frozen=True)
class Change:
    work: str
    start: str
    head: str
    commits: frozenset[str]
    state: State
    """Of what is found in it: present for work on the desk, else range."""


@dataclass(frozen=True)
class Opinions:
    findings: Findings
    project: int

    def dismissed(self) -> list[Dismissed]:
        ruled = [(f.persons_ruling, f) for f in self.findings.ruled(self.project)]
        refuted = [(ruling, f) for ruling, f in ruled if ruling and ruling.kind == "not-real"]
        refuted.sort(key=lambda pair: -pair[0].at)
        return [
            Dismissed(finding.question, finding.path, finding.excerpt, ruling.text)
            for ruling, finding in refuted[:_MOST_DISMISSED]
        ]

    def record(
        self,
        change: Change,
        judged: Judged,
        by_rules: Sequence[Finding],
        questions: Sequence[Question],
        model: str,
    ) -> list[int]:
        """Call inside a transaction. Returns the findings that the model raised."""
        asked = {question.name: question for question in questions}
        numbers: list[int] = []
        for raised in judged.raised:
            question = asked[raised.question]
            opinion = Opinion(
                *(raised, model, question.wording, question.title, question.asks, question.security)
            )
            if twin := next((f for f in by_rules if _is_the_same(f, raised)), None):
                self.findings.set_opinion(twin, twin.opinion or opinion, BOTH)
                numbers.append(twin.number)
            else:
                numbers.append(self._keep(change, opinion, numbers))
        if change.state == "present" and not judged.failure:
            unread = {file.path for file in (*judged.unread, *judged.skipped)}
            for finding in self.findings.present_in(self.project, change.work):
                was_asked = finding.question in asked and not unread & {"", finding.path}
                if finding.source == MODEL and finding.number not in numbers and was_asked:
                    self._no_longer_raised(finding)
        return numbers

    def _keep(self, change: Change, opinion: Opinion, taken: Sequence[int]) -> int:
        raised = opinion.raised
        place = Place(
            raised.question, raised.path, raised.line, raised.excerpt, "", raised.code_hash
        )

        def is_its(finding: Finding) -> bool:
            if finding.number in taken or (finding.path, finding.source) != (raised.path, MODEL):
                return False
            if finding.work == change.work:
                return finding.state != "closed" or finding.head in change.commits
            is_free = finding.state != "present" or change.state == "range"
            return finding.head in change.commits and is_free

        same = filter(is_its, self.findings.with_code(self.project, [raised.code_hash]))
        where = change.work, change.start, change.head, change.state
        if not (known := min(same, key=lambda f: abs(f.line - raised.line), default=None)):
            return self.findings.add(self.project, place, *where, opinion)
        if change.state == "present" or known.state == "range":
            self.findings.move(known, place, *where)
            # People ruled on the first opinion, so that is the one to keep score by.
            assert known.opinion
            self.findings.set_opinion(known, replace(known.opinion, lapsed=False), MODEL)
        return known.number

    def _no_longer_raised(self, finding: Finding) -> None:
        """The quoted code is still there. The judge may not lift a hold that a verdict made."""
        assert finding.opinion
        if finding.verdict is None:
            self.findings.set_state(finding, "gone")
        elif finding.is_open:
            self.findings.set_opinion(finding, replace(finding.opinion, lapsed=True), MODEL)


def _is_the_same(finding: Finding, raised: Raised) -> bool:
    first, last = raised.line - _NEAR_LINES, raised.line + raised.lines - 1 + _NEAR_LINES
    is_near = finding.path == raised.path and first <= finding.line <= last
    return finding.source != MODEL and finding.question == raised.question and is_near
