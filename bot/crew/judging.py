"""Has Claude read work: what is due, a task's change, or what somebody asked for."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence

from bot.crew.site import Site
from bot.errors import LanddeskError
from bot.git import history
from bot.git.program import GitError, stopping
from bot.judge.asking import fingerprint, questions_of
from bot.judge.findings import Finding, Findings
from bot.judge.judgements import Judgement, Judgements
from bot.judge.model.raised import Brief, Judged
from bot.judge.opinions import Change, Opinions
from bot.tasks import orders
from bot.tasks.allowances import allowance
from bot.tasks.task import GOING, HALTED, Task
from bot.watches.standing import FAILING, RECOVERED, Standings
from bot.work.piece import Work

AT_ONCE = 2
_reading: defaultdict[tuple[str, str], threading.RLock] = defaultdict(threading.RLock)
"""A second reader of the same work waits, and then finds the first one's answers."""


def judge_what_is_due(site: Site) -> bool:
    """True if anything was read. Several may run at once, so that one stall holds up nothing."""
    judgements = Judgements(site.tasks.journal, site.lookout.id)
    if not site.project.judged:
        judgements.end()  # What is made meanwhile is backlog when it is next turned on.
        return False
    look = site.lookout.glance()
    judgements.begin((work.head for work in look.works), look.at)
    due = [
        row.facts
        for row in look.rows
        if row.facts.judgement and row.facts.judgement.is_due(look.at)
        # The rules read it once it has settled, and a task's own loop asks when it is time.
        if row.facts.reading and not row.work.in_progress
        if not (row.facts.task and row.facts.task.state in (*GOING, "stopped", "dropped"))
    ]
    return any([_unless_taken(site, facts.work, facts.task) for facts in due])  # noqa: C419


def _unless_taken(site: Site, work: Work, task: Task | None) -> bool:
    if not (lock := _reading[site.project.repo, work.name]).acquire(blocking=False):
        return False
    try:
        now = Judgements(site.tasks.journal, site.lookout.id).at_heads([work], is_on=True)
        is_due = work.name in now and now[work.name].is_due(time.time())
        return is_due and bool(judge_work(site, work, task))
    finally:
        lock.release()


def judge_work(site: Site, work: Work, task: Task | None) -> Judgement:
    """The rules must have read it first, so that the same thing makes one finding."""
    journal, id = site.tasks.journal, site.lookout.id
    findings, judgements = Findings(journal), Judgements(journal, id)
    with _reading[site.project.repo, work.name]:
        known = judgements.at_heads([work], is_on=True).get(work.name)
        asked = fingerprint(site.project, site.config.judge.model)
        if known and known.is_complete and known.asked == asked:
            return known

        def called_off() -> str:
            state = task and site.tasks.get(task.id).state
            if task and state != task.state and state in HALTED:
                return f"its task was {state}"
            reading = site.lookout.reading_of(work.name)
            return "" if reading and reading.covers(work) else "it moved while it was being read"

        request = orders.as_asked(task) if task else site.lookout.request_behind(work)
        own = frozenset(commit.id for commit in work.commits)
        change = Change(work.name, work.start, work.head, own, "present")
        judged = _read(site, change, request, findings.present_in(id, work.name), task, called_off)
        with journal.transaction():
            # What was paid for is kept for the next reading.
            if why := called_off():
                return Judgement(work.start, work.head, failure=why)
            _record(site, change, judged, findings.present_in(id, work.name))
            _say_if_broken(site, judged)
            return judgements.keep(work, judged, site.config.judge.model, time.time(), asked)


def _say_if_broken(site: Site, judged: Judged) -> None:
    """Once, as a watch does. What is wrong with one change alone is left to its row."""
    if judged.failure and not judged.stops_all:
        return
    journal, mark = site.tasks.journal, f"judge is failing {site.lookout.id}"
    if judged.stops_all != journal.mark(mark, False):
        journal.set_mark(mark, judged.stops_all)
        kind, why = (
            (FAILING, f"Not judged: {judged.failure}.") if judged.stops_all else (RECOVERED, "")
        )
        Standings(journal, site.lookout.id).note("judge", kind, why)


def judge_range(site: Site, start: str, end: str) -> tuple[list[int], Judged]:
    """`start` is where the change begins. Returns the rules' findings and the model's."""
    git = site.lookout.repository.git
    by_rules, _ = site.lookout.read_range(start, end)
    commits = history.log(git, [end], [start])
    change = Change(f"{start[:9]}..{end[:9]}", start, end, frozenset((*commits, end)), "range")
    request = history.message(git, list(commits)[-1]) if commits else ""
    judged = _read(site, change, request, (), None)
    with site.tasks.journal.transaction():
        numbers = _record(site, change, judged, by_rules)
    return list(dict.fromkeys([*(finding.number for finding in by_rules), *numbers])), judged


def _read(
    site: Site,
    change: Change,
    request: str,
    earlier: Sequence[Finding],
    task: Task | None,
    called_off: Callable[[], str] = lambda: "",
) -> Judged:
    from bot.agents.claude import Claude
    from bot.judge.model.reading import read

    settings, id = site.config.judge, site.lookout.id
    money = allowance(
        site.tasks,
        site.config,
        site.project,
        id,
        "judge",
        settings.dollars,
        task.id if task else 0,
        called_off,
    )
    brief = Brief(
        request,
        questions_of(site.project),
        Opinions(Findings(site.tasks.journal), id).dismissed(),
        [finding.opinion.raised for finding in earlier if finding.opinion],
    )
    git = site.lookout.repository.git
    try:
        judged = read(Claude(settings, money), git, site.cache, change.start, change.head, brief)
    except GitError as error:
        judged = Judged(failure=str(error))
    if stopping():
        raise LanddeskError("Landdesk is stopping.")
    return judged


def _record(site: Site, change: Change, judged: Judged, by_rules: Sequence[Finding]) -> list[int]:
    opinions = Opinions(Findings(site.tasks.journal), site.lookout.id)
    questions = questions_of(site.project)
    return opinions.record(change, judged, by_rules, questions, site.config.judge.model)
