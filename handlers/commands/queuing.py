"""What start and fix share: drafting tasks, queuing them, and waiting for them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from bot.config.settings import Config
from bot.journal import events
from bot.tasks import drafting
from bot.tasks.errands import Errands, automatic_cause
from bot.tasks.store import CALL, Tasks
from bot.tasks.task import GOING, Task
from bot.tasks.waiting import current_waits
from handlers.cards.card import Card, Line, dim, line, strong
from handlers.cards.errands import errand_card
from handlers.cards.tasks import CHECKOUT_WARNING, progress_card, status, thread_card
from handlers.commands.caller import Caller, Seat
from handlers.commands.declaration import Answer, Param, Pending
from handlers.commands.task_views import task_data

AGENT = Param("agent", "One under [agents] in the config", "option")
PERSONA = Param("persona", "Standing instructions, from [personas]", "option")
WAIT = Param("wait", "In a shell: wait until it ends or needs somebody", "flag")


def drafted(
    caller: Caller, config: Config, tasks: Tasks, seat: Seat, words: str, agent: str, persona: str
) -> Task:
    project, state = seat.lookout.project, tasks.journal.file.parent
    agent = drafting.usable_agent(config, project, agent)
    draft = drafting.draft(config, project, seat.lookout.id, state, caller.asker, words, agent)
    return replace(draft, persona=persona and drafting.chosen("persona", persona, config.personas))


def queue(
    caller: Caller,
    config: Config,
    tasks: Tasks,
    drafts: Iterable[tuple[Seat, Task, str]],
    wait: bool,
) -> Answer:
    named = [(seat, draft, name, seat.lookout.task_branches()) for seat, draft, name in drafts]
    with tasks.journal.transaction():
        added = [tasks.add(draft, name, taken, caller.act) for _, draft, name, taken in named]
    return queued(caller, config, tasks, added, wait)


def queued(caller: Caller, config: Config, tasks: Tasks, added: list[Task], wait: bool) -> Answer:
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
    said = thread_card(task.name, calls[-1].text, "").lines if calls else ()
    publishing = Errands(tasks.journal).caused_by(automatic_cause(task), task.project)
    return (*said, *errand_card(publishing, "", tasks).lines) if publishing else said


def _data(started: Sequence[Task]) -> dict[str, object]:
    return task_data(started[0]) | {"tasks": list(map(task_data, started))}
