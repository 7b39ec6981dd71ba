"""Doubts each candidate, with the code around it, before anybody is interrupted."""

from dataclasses import dataclass

from bot.agents.claude import CutOff, TooLarge
from bot.judge.model.answers import SecondAnswer
from bot.judge.model.diff import SURROUNDING_LINES
from bot.judge.model.memory import content_of
from bot.judge.model.quotes import Candidate
from bot.judge.model.raised import Raised, Severity
from bot.judge.model.redacting import Redactor
from bot.judge.model.sitting import Sitting

LEAST_PROBABILITY = 0.7


@dataclass(frozen=True)
class Confirmed:
    candidate: Candidate
    probability: float
    severity: Severity
    reason: str

    def raised(self, redactor: Redactor) -> Raised:
        place = self.candidate
        return Raised(
            question=place.question,
            path=place.diff.entry.path,
            line=place.line,
            lines=place.lines or len(place.rows),
            code_hash=place.code_hash,
            excerpt=redactor.excerpt(place),
            reason=redactor.reason(place.question, self.reason),
            severity=self.severity,
            probability=self.probability,
        )


def confirm(sitting: Sitting, candidate: Candidate, wider: str) -> Confirmed | None:
    """`wider` is more of the change, where moved code, callers and tests are. Raises Stopped."""
    question = sitting.questions[candidate.question]
    about = sitting.whole_key if question.whole else None
    place = content_of(candidate.diff.entry), candidate.line, candidate.code_hash
    key = "second", question.wording, place, about
    kept = sitting.memory.recall(*key)
    if kept is None:
        answer = _ask(sitting, candidate, wider)
        reason = sitting.redactor.reason(question.name, answer.reason.strip() or candidate.reason)
        kept = [answer.probability, answer.severity, reason] if answer.confirmed else []
        sitting.memory.keep(kept, *key)
    return Confirmed(candidate, *kept) if kept and kept[0] >= LEAST_PROBABILITY else None


def _ask(sitting: Sitting, candidate: Candidate, wider: str) -> SecondAnswer:
    question, lines = sitting.questions[candidate.question], SURROUNDING_LINES
    while True:
        try:
            return sitting.asker.second(sitting.prompts.second(candidate, question, lines, wider))
        except (TooLarge, CutOff) as error:
            if lines <= 5:
                raise sitting.asker.fail(error) from None
            lines, wider = lines if wider else lines // 4, ""
