"""Reads a candidate's change as real work is read, and stores nothing but the judge's cost."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.config.settings import Config
from bot.desk.lookout import Lookout
from bot.git.program import GitError
from bot.journal.cache import Cache
from bot.judge.asking import questions_of, switched_off
from bot.judge.change import load_change
from bot.judge.findings import MODEL, RULES, Finding, Opinion
from bot.judge.identity import Place, place_of
from bot.judge.model.raised import Brief, Judged, Raised
from bot.judge.questions import Question
from bot.tasks.allowances import allowance
from bot.tasks.store import Tasks
from bot.tasks.task import Task

_NOT_AS_ASKED = "not-as-asked"
_NEAR_LINES = 2


@dataclass(frozen=True)
class Reading:
    findings: Sequence[Finding] = ()
    """They have no numbers."""
    unread: str = ""
    did_what_was_asked: bool | None = None


def read(config: Config, lookout: Lookout, tasks: Tasks, cache: Cache, task: Task) -> Reading:
    from bot.judge.rules import reading as rules

    project = lookout.project
    files, too_large = load_change(lookout.repository.git, task.start, task.head)
    hits, unparsed = rules.read(files)
    off = switched_off(project)
    by_rules = [_finding(task, place_of(hit)) for hit in hits if hit.question not in off]
    questions = {question.name: question for question in questions_of(project)}
    judged = Judged()
    if project.judged:
        judged = _judged(config, lookout, tasks, cache, task, list(questions.values()))
    by_model = [
        _opinion(task, raised, questions[raised.question], config.judge.model)
        for raised in judged.raised
        if not any(_covers(raised, finding) for finding in by_rules)
    ]
    unread = [
        f"{f.path or 'the change'}: {f.reason}" for f in (*too_large, *unparsed, *judged.unread)
    ]
    as_asked = all(raised.question != _NOT_AS_ASKED for raised in judged.raised)
    was_asked = project.judged and _NOT_AS_ASKED in questions
    return Reading(
        sorted((*by_rules, *by_model), key=lambda finding: finding.severity),
        judged.failure or next(iter(unread), ""),
        None if as_asked and (not was_asked or judged.failure or judged.unread) else as_asked,
    )


def _judged(
    config: Config,
    lookout: Lookout,
    tasks: Tasks,
    cache: Cache,
    task: Task,
    questions: Sequence[Question],
) -> Judged:
    from bot.agents.claude import Claude
    from bot.judge.model import reading

    project, settings = lookout.project, config.judge
    money = allowance(tasks, config, project, lookout.id, "judge", settings.dollars, task.id)
    # No dismissed finding is shown, since it may quote what landed.
    brief, git = Brief(task.request, questions), lookout.repository.git
    try:
        return reading.read(Claude(settings, money), git, cache, task.start, task.head, brief)
    except GitError as error:
        return Judged(failure=str(error))


def _finding(task: Task, place: Place, opinion: Opinion | None = None) -> Finding:
    return Finding(
        *(0, task.project, task.branch, task.head, "present"),
        **place._asdict(),
        source=MODEL if opinion else RULES,
        opinion=opinion,
    )


def _opinion(task: Task, raised: Raised, asked: Question, model: str) -> Finding:
    place = Place(raised.question, raised.path, raised.line, raised.excerpt, "", raised.code_hash)
    opinion = Opinion(raised, model, asked.wording, asked.title, asked.asks, asked.security)
    return _finding(task, place, opinion)


def _covers(raised: Raised, finding: Finding) -> bool:
    near = raised.line - _NEAR_LINES <= finding.line < raised.line + raised.lines + _NEAR_LINES
    return near and (finding.question, finding.path) == (raised.question, raised.path)
