"""Asking for work: start and fix."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from bot.config.settings import Config
from bot.crew.review import problems_in
from bot.errors import BadInput
from bot.journal import events
from bot.tasks import drafting, prompts, requests
from bot.tasks.errands import Errands, automatic_cause
from bot.tasks.store import CALL, Tasks, slug
from bot.tasks.task import DONE_RULES, GOING, DoneRule, Task
from bot.tasks.waiting import current_waits
from bot.watches import sightings
from bot.watches.acting import Dispatcher
from bot.watches.catalogue import entries
from bot.watches.sightings import Found
from bot.watches.standing import Standings
from handlers.cards.card import Card, Line, dim, line, strong
from handlers.cards.errands import errand_card
from handlers.cards.tasks import CHECKOUT_WARNING, progress_card, status, thread_card
from handlers.commands.caller import Caller, Seat
from handlers.commands.declaration import PROJECT, WORK, Answer, Param, Pending, Role, command
from handlers.commands.naming import find_work
from handlers.commands.parked import park_if_from_a_fork
from handlers.commands.task_views import task_data

_AGENT = Param("agent", "One under [agents] in the config", "option")
_PERSONA = Param("persona", "Standing instructions, from [personas]", "option")
_WAIT = Param("wait", "In a shell: wait until it ends or needs somebody", "flag")


@command(
    "start",
    "Start an agent on a request",
    Param("words", "What you want done", "words"),
    _AGENT,
    _PERSONA,
    Param("template", "A request from [templates]; give its blanks as NAME=WORDS", "option"),
    Param("after", "Wait for these tasks, separated by commas", "option"),
    Param("at", "Wait until this time, such as 18:30 or 2h", "option"),
    Param("done", "When it counts as done", "option", choices=DONE_RULES),
    Param("effort", "The effort that it belongs to", "option"),
    Param("projects", "Start one task in each of these, separated by commas", "option"),
    Param("outside", "The request quotes outside text, so close the agent's network", "flag"),
    _WAIT,
    PROJECT,
    role=Role.MEMBER,
    records=True,
)
def start(
    caller: Caller,
    config: Config,
    tasks: Tasks,
    words: str,
    agent: str,
    persona: str,
    template: str,
    after: str,
    at: str,
    done: DoneRule,
    effort: str,
    projects: str,
    outside: bool,
    wait: bool,
) -> Answer:
    if template:
        template = drafting.chosen("template", template, config.templates)
        words = requests.filled(template, config.templates[template], words)
    if not words:
        raise BadInput("Say what you want done, as in: start fix the rounding in invoices")
    seats = [caller.within(name).one_seat() for name in names_in(projects)] or [caller.one_seat()]
    awaited = tuple(caller.task(tasks, name)[0].id for name in names_in(after))
    name = slug(words)
    if effort or len(seats) > 1:
        effort = slug(effort) if effort else tasks.unused_effort(name)
    drafts = [
        replace(
            _draft(caller, config, tasks, seat, words, agent, persona),
            after=awaited,
            not_before=requests.time_in(at, datetime.now(seat.lookout.project.zone)) if at else 0,
            done_rule=done or "said",
            effort=effort,
            outside=outside,
        )
        for seat in seats
    ]
    names = [f"{name}-{slug(seat.name)}" for seat in seats] if len(seats) > 1 else [name]
    return _queue(caller, config, tasks, zip(seats, drafts, names, strict=True), wait)


@command(
    "fix",
    "Start an agent on a watch's finding, or on top of work with its findings and red checks",
    replace(WORK, help="A branch, or a watch's finding such as W12"),
    Param("words", "Anything more to tell it", "words"),
    _AGENT,
    _PERSONA,
    _WAIT,
    PROJECT,
    role=Role.MEMBER,
    records=True,
)
def fix(
    caller: Caller,
    config: Config,
    tasks: Tasks,
    work: str,
    words: str,
    agent: str,
    persona: str,
    wait: bool,
) -> Answer:
    if sighted := caller.sighting(tasks.journal, work):
        task = _act_on(caller, config, tasks, *sighted, words, agent, persona)
        return _queued(caller, config, tasks, [task], wait)
    _, look, row = named = find_work(caller, work, read_now=True, in_full=True)
    seat = caller.within(look.project.name).one_seat()
    problems = problems_in(row)
    findings = [finding for finding in row.facts.findings if finding.is_open]
    ci = row.facts.proof and row.facts.proof.ci
    red_in_ci = [job.name for job in ci.deciding] if ci and ci.outcome == "red" else []
    if not (problems.summary or findings or words or red_in_ci):
        raise BadInput(
            f"{row.work.name} has no open finding, red check or conflict. Say what to fix,"
            f" or check {row.work.name} first."
        )
    request = words or "Fix what is wrong with the latest commits on this branch."
    evidence = prompts.about_problems(problems.red, findings, prompts.about_ci(red_in_ci))
    draft = replace(
        _draft(caller, config, tasks, seat, request, agent, persona),
        workspace="worktree",
        start=row.work.head,
        fixes=row.work.name,
        conversation=(evidence,) if evidence else (),
        handed=tuple(finding.number for finding in findings),
        catches_up=problems.conflicts is not None,
        outside=row.work.from_fork or bool(row.facts.task and row.facts.task.outside),
    )
    name = slug("fix " + row.work.name.removeprefix("landdesk/"))
    parked = park_if_from_a_fork(
        caller, tasks.journal, named, tasks=[replace(draft, name=name, outside=True)]
    )
    return parked or _queue(caller, config, tasks, [(seat, draft, name)], wait)


def _act_on(
    caller: Caller,
    config: Config,
    tasks: Tasks,
    found: Found,
    seat: Seat,
    words: str,
    agent: str,
    persona: str,
) -> Task:
    if found.state != "open":
        raise BadInput(f"{found.id} is {found.state}. See watches {found.watch}.")
    persona = persona and drafting.chosen("persona", persona, config.personas)
    entry = entries(seat.lookout, Standings(tasks.journal, found.project))[found.watch]
    dispatcher = Dispatcher(config, seat.lookout, tasks.journal)
    with tasks.journal.transaction():
        (found,) = sightings.numbered(tasks.journal, [found.number])
        task = dispatcher.start(
            found, caller.asker, caller.act, agent or entry.settings.agent, words
        )
        return tasks.set(task.id, persona=persona or task.persona)


def names_in(typed: str) -> list[str]:
    return list(dict.fromkeys(filter(None, re.split(r"\s*,\s*", typed.strip()))))


def _draft(
    caller: Caller, config: Config, tasks: Tasks, seat: Seat, words: str, agent: str, persona: str
) -> Task:
    project, state = seat.lookout.project, tasks.journal.file.parent
    agent = drafting.usable_agent(config, project, agent)
    draft = drafting.draft(config, project, seat.lookout.id, state, caller.asker, words, agent)
    return replace(draft, persona=persona and drafting.chosen("persona", persona, config.personas))


def _queue(
    caller: Caller,
    config: Config,
    tasks: Tasks,
    drafts: Iterable[tuple[Seat, Task, str]],
    wait: bool,
) -> Answer:
    named = [(seat, draft, name, seat.lookout.task_branches()) for seat, draft, name in drafts]
    with tasks.journal.transaction():
        added = [tasks.add(draft, name, taken, caller.act) for _, draft, name, taken in named]
    return _queued(caller, config, tasks, added, wait)


def _queued(caller: Caller, config: Config, tasks: Tasks, added: list[Task], wait: bool) -> Answer:
    projects = caller.projects
    waits = current_waits(tasks, config, projects)
    lines = [line("Effort ", strong(added[0].effort))] if len(added) > 1 else []
    for task in added:
        how = held.text if (held := waits.get(task.id)) else ""
        who = task.agent or "its package manager"
        where = f" in {projects[task.project].name}, for {who}." + f" It {how}." * bool(how)
        lines.append(line("Queued ", strong(task.name), where))
    if any(task.workspace == "checkout" for task in added):
        lines.append(line(dim(CHECKOUT_WARNING)))

    def progress() -> str:
        now = tasks.numbered(task.id for task in added)
        return "; ".join(f"{task.name}: {status(task, None)}" for task in now)

    def settled() -> Answer | None:
        now = tasks.numbered(task.id for task in added)
        waits = current_waits(tasks, config, caller.projects)
        stuck = {id for id, held in waits.items() if held and held.needs_a_person}
        if any(task.state in GOING and task.id not in stuck for task in now):
            return None
        publishing = {errand.subject for errand in Errands(tasks.journal).waiting()}
        if any(task.name in publishing for task in now):
            return None
        cards = [progress_card(t, projects[t.project].name, waits.get(t.id)) for t in now]
        lines = [
            part
            for task, card in zip(now, cards, strict=True)
            for part in (line(strong(card.title)), *card.lines[1:], *_last_words(tasks, task))
        ]
        return Answer(Card(lines=tuple(lines), buttons=cards[0].buttons), _data(now))

    pending = Pending(settled, progress, tasks=tasks.with_dependencies(added)) if wait else None
    return Answer(Card(lines=tuple(lines)), _data(added), pending)


def _last_words(tasks: Tasks, task: Task) -> tuple[Line, ...]:
    """What its thread would have been told."""
    calls = [event for event in events.about(tasks.journal, [task.subject]) if event.kind == CALL]
    said = thread_card(task, calls[-1].text, "").lines if calls else ()
    publishing = Errands(tasks.journal).caused_by(automatic_cause(task), task.project)
    return (*said, *errand_card(publishing, "", tasks).lines) if publishing else said


def _data(started: Sequence[Task]) -> dict[str, object]:
    return task_data(started[0]) | {"tasks": list(map(task_data, started))}
