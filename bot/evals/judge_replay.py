"""Asks another model about the findings that people ruled on. It records nothing but its cost."""

from dataclasses import dataclass, field, replace

from bot.agents.allowance import Allowance
from bot.config.settings import Config
from bot.desk.lookout import Lookout
from bot.git import history
from bot.git.program import stopping
from bot.journal.cache import Cache
from bot.judge.asking import questions_of
from bot.judge.findings import Finding, Findings
from bot.judge.model.raised import Brief, Judged
from bot.tasks import orders
from bot.tasks.allowances import allowance
from bot.tasks.store import Tasks

_NEAR_LINES = 5


@dataclass
class Replayed:
    """Findings by id."""

    model: str
    caught: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)
    raised_again: list[str] = field(default_factory=list)
    left_alone: list[str] = field(default_factory=list)
    not_asked: dict[str, str] = field(default_factory=dict)
    dollars: float | None = 0


def replay(
    config: Config, lookout: Lookout, tasks: Tasks, cache: Cache, model: str, ceiling: float
) -> Replayed:
    money = allowance(tasks, config, lookout.project, lookout.id, "judge", ceiling)
    result, stopped = Replayed(model), ""
    ruled = [f for f in Findings(tasks.journal).ruled(lookout.id) if f.persons_ruling]
    for finding in sorted(ruled, key=lambda finding: -finding.number):
        if stopped or stopping():
            result.not_asked[finding.id] = stopped
            continue
        judged = _ask(config, lookout, tasks, cache, model, money, finding)
        whys = [judged.failure, *(file.reason for file in (*judged.unread, *judged.skipped))]
        if why := next(filter(None, whys), ""):
            result.not_asked[finding.id] = why
            stopped = why if judged.unread else ""
        elif finding.is_real_to_people:
            (result.caught if _raises(judged, finding) else result.missed).append(finding.id)
        else:
            (result.raised_again if _raises(judged, finding) else result.left_alone).append(
                finding.id
            )
    result.dollars = None if money.unpriced else money.used
    return result


def _ask(
    config: Config,
    lookout: Lookout,
    tasks: Tasks,
    cache: Cache,
    model: str,
    money: Allowance,
    finding: Finding,
) -> Judged:
    from bot.agents.claude import Claude
    from bot.judge.model.reading import read

    git, commit = lookout.repository.git, lookout.repository.commit
    if not (finding.start and commit(finding.start) and commit(finding.head)):
        return Judged(failure="its commits no longer exist")
    current = (q for q in questions_of(lookout.project) if q.name == finding.question)
    question = next(current, finding.asked)
    if own := tasks.on_branches(finding.project, [finding.work]):
        request = orders.as_asked(own[0])
    else:
        commits = list(history.log(git, [finding.head], [finding.start]))
        request = history.message(git, commits[-1]) if commits else ""
    # No dismissed finding is shown, since one of them may be the answer.
    brief = Brief(request, [question], only="" if question.whole else finding.path)
    claude = Claude(replace(config.judge, model=model), money)
    judged = read(claude, git, cache, finding.start, finding.head, brief)
    return replace(judged, skipped=[file for file in judged.skipped if file.path == finding.path])


def _raises(judged: Judged, finding: Finding) -> bool:
    return any(
        finding.asked.whole
        or raised.line - _NEAR_LINES <= finding.line < raised.line + raised.lines + _NEAR_LINES
        for raised in judged.raised
    )
