"""The bounded questions that are asked of every change."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    name: str
    title: str
    asks: str
    security: bool


QUESTIONS = {
    question.name: question
    for question in (
        Question("committed-secret", "committed secret", "Is this a live credential?", True),
        Question(
            "shell-injection", "shell injection", "Can outside text reach this shell command?", True
        ),
        Question("sql-injection", "SQL injection", "Can outside text reach this query?", True),
        Question("unsafe-eval", "unsafe eval", "Can outside text be run as code here?", True),
        Question("weakened-test", "weakened test", "Does this test now prove less?", False),
        Question("swallowed-error", "swallowed error", "Does this hide a failure?", False),
    )
}
"""Worst first."""


def rank(question: str) -> int:
    return list(QUESTIONS).index(question)
