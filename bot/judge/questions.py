"""The bounded questions that are asked of every change."""

import hashlib
from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    name: str
    title: str
    asks: str
    security: bool
    guidance: str = ""
    """For the model: what counts, and what does not."""
    whole: bool = False
    """It is about the change as a whole, so no part of it can answer alone."""

    @property
    def wording(self) -> str:
        return hashlib.sha256(f"{self.asks}\n{self.guidance}".encode()).hexdigest()[:12]


QUESTIONS = {
    question.name: question
    for question in (
        Question("committed-secret", "committed secret", "Is this a live credential?", True),
        Question(
            "shell-injection", "shell injection", "Can outside text reach this shell command?", True
        ),
        Question("sql-injection", "SQL injection", "Can outside text reach this query?", True),
        Question("unsafe-eval", "unsafe eval", "Can outside text be run as code here?", True),
        Question("path-traversal", "path traversal", "Can outside text choose this path?", True),
        Question(
            "weakened-authorisation",
            "weakened authorisation",
            "Can somebody now do what they could not?",
            True,
        ),
        Question(
            "not-as-asked",
            "not what was asked",
            "Does the change fail to do what was asked?",
            False,
            whole=True,
        ),
        Question("weakened-test", "weakened test", "Does this test now prove less?", False),
        Question("swallowed-error", "swallowed error", "Does this hide a failure?", False),
        Question(
            "missing-test", "missing test", "Is this new behaviour untested?", False, whole=True
        ),
    )
}
"""Worst first."""


def rank(question: str) -> int:
    """A project's own come last."""
    return [*QUESTIONS, question].index(question)
