"""The questions that one project asks."""

from dataclasses import replace

from bot.config.settings import Project
from bot.judge.questions import QUESTIONS, Question


def questions_of(project: Project) -> list[Question]:
    questions = dict(QUESTIONS)
    for name, own in project.questions.items():
        if not own.on:
            questions.pop(name, None)
        elif name not in QUESTIONS:
            questions[name] = Question(
                name, own.title or name.replace("-", " "), own.asks, own.security
            )
        elif own.asks:
            questions[name] = replace(QUESTIONS[name], asks=own.asks)
    return list(questions.values())


def switched_off(project: Project) -> frozenset[str]:
    return frozenset(name for name, own in project.questions.items() if not own.on)


def fingerprint(project: Project, model: str) -> str:
    return " ".join([model, *(question.wording[:6] for question in questions_of(project))])
