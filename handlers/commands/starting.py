"""Asking for work: start and fix."""

import re
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from bot.config.settings import Config
from bot.crew.review import problems_in
from bot.errors import BadInput, suggestion
from bot.journal import events
from bot.tasks import prompts, requests
from bot.tasks.store import CALL, Tasks, slug
from bot.tasks.task import DONE_RULES, GOING, DoneRule, Task
from bot.tasks.waiting import current_waits
from bot.wording import listed
from handlers.cards.card import Card, Line, dim, line, strong
from handlers.cards.tasks import CHECKOUT_WARNING, progress_card, status, thread_card
from handlers.commands.caller import Caller, Seat
from handlers.commands.declaration import PROJECT, WORK, Answer, Param, Pending, Role, command
from handlers.commands.naming import find_work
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
        template = _chosen("template", template, config.templates)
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
    "Start an agent on top of a piece of work, with its findings and red checks",
    WORK,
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
    _, look, row = find_work(caller, work, read_now=True, in_full=True)
    seat = caller.within(look.project.name).one_seat()
    problems = problems_in(row)
    findings = [finding for finding in row.facts.findings if finding.is_open]
    if not (problems.summary or findings or words):
        raise BadInput(
            f"{row.work.name} has no open finding, red check or conflict. Say what to fix,"
            f" or check {row.work.name} first."
        )
    request = words or "Fix what is wrong with the latest commits on this branch."
    evidence = prompts.about_problems(problems.red, findings)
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
    return _queue(caller, config, tasks, [(seat, draft, name)], wait)


def names_in(typed: str) -> list[str]:
    return list(dict.fromkeys(filter(None, re.split(r"\s*,\s*", typed.strip()))))


def _chosen(kind: str, typed: str, known: Mapping[str, object]) -> str:
    if found := next((name for name in known if name.casefold() == typed.casefold()), None):
        return found
    hint = suggestion(typed, known) or (f" There is {listed(list(known), 10)}." if known else "")
    raise BadInput(f"The config has no {kind} called {typed}.{hint}")


def _draft(
    caller: Caller, config: Config, tasks: Tasks, seat: Seat, words: str, agent: str, persona: str
) -> Task:
    # These bring in asyncio, which no view needs.
    from bot.agents import harnesses
    from bot.runner.runner import Runner

    project = seat.lookout.project
    if not config.agents:
        raise BadInput(
            "No agent is set up. Add one to the config, such as [agents.claude] with"
            ' harness = "claude-code". docs/agents.md has the others.'
        )
    agent = _chosen("agent", agent or project.agent or next(iter(config.agents)), config.agents)
    harnesses.check(config.agents[agent])
    Runner(config.sandbox, tasks.journal.file.parent).containment()
    return Task(
        project=seat.lookout.id,
        request=words,
        asker=caller.asker,
        asked_at=time.time(),
        agent=agent,
        metering=harnesses.metering(config.agents[agent]),
        persona=persona and _chosen("persona", persona, config.personas),
        workspace=project.workspace,
    )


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
    projects = {seat.lookout.id: seat.lookout.project for seat, *_ in named}
    waits = current_waits(tasks, config, projects)
    lines = [line("Effort ", strong(added[0].effort))] if len(added) > 1 else []
    for task in added:
        how = held.text if (held := waits.get(task.id)) else ""
        where = f" in {projects[task.project].name}, for {task.agent}." + f" It {how}." * bool(how)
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
    return thread_card(task, calls[-1].text, "").lines if calls else ()


def _data(started: Sequence[Task]) -> dict[str, object]:
    return task_data(started[0]) | {"tasks": list(map(task_data, started))}
