"""Starting an agent on what is already known to be wrong."""

from dataclasses import replace

from bot.config.settings import Config
from bot.crew.review import problems_in
from bot.errors import BadInput
from bot.tasks import drafting, prompts
from bot.tasks.store import Tasks, slug
from bot.tasks.task import Task
from bot.watches import sightings
from bot.watches.acting import Dispatcher
from bot.watches.catalogue import entries
from bot.watches.sightings import Found
from bot.watches.standing import Standings
from handlers.commands.caller import Caller, Seat
from handlers.commands.declaration import PROJECT, WORK, Answer, Param, Role, command
from handlers.commands.naming import find_work
from handlers.commands.parked import park_if_from_a_fork
from handlers.commands.queuing import AGENT, PERSONA, WAIT, drafted, queue, queued
from handlers.commands.watches import sighting_named


@command(
    "fix",
    "Start an agent on a watch's finding, or on top of work with its findings and red checks",
    replace(WORK, help="A branch, or a watch's finding such as W12"),
    Param("words", "Anything more to tell it", "words"),
    AGENT,
    PERSONA,
    WAIT,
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
    if sighted := sighting_named(caller, tasks, work):
        task = _act_on(caller, config, tasks, *sighted, words, agent, persona)
        return queued(caller, config, tasks, [task], wait)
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
        drafted(caller, config, tasks, seat, request, agent, persona),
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
    return parked or queue(caller, config, tasks, [(seat, draft, name)], wait)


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
