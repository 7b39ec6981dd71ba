"""Parked work: listing it, deciding it, and parking what would run a fork's code."""

from collections.abc import Sequence

from bot.desk.forks import unapproved
from bot.errors import BadInput
from bot.journal.database import Journal
from bot.tasks.check_runs import Wanted
from bot.tasks.parked import Parked, Proposal, proposal_number
from bot.tasks.store import Tasks
from bot.tasks.task import Task
from bot.wording import listed
from handlers.cards.card import Card, line, sentence, strong
from handlers.cards.parked import decision, proposal_item
from handlers.commands.caller import Caller, Seat
from handlers.commands.declaration import PROJECT, Answer, Param, Role, command
from handlers.commands.naming import Named

_ID = Param("id", "A proposal, such as P3", "word", required=True)


@command(
    "parked",
    "Proposals that wait for an admin",
    Param("all", "Include those that were decided", "flag"),
    PROJECT,
    role=Role.MEMBER,
)
def list_parked(caller: Caller, tasks: Tasks, all: bool) -> Answer:
    parked, projects = Parked(tasks.journal), caller.projects
    found = [p for id in projects for p in parked.in_states(id, "parked")]
    count = len(found)
    found += [p for id in projects if all for p in parked.in_states(id, "approved", "declined")]
    lines = [proposal_item(p, projects[p.project].name * (len(projects) > 1)) for p in found]
    card = Card(f"Parked · {f'{count:,}' if count else 'nothing'} waiting", tuple(lines))
    return Answer(card, {"proposals": list(map(proposal_data, found))})


@command("approve", "Let parked work run", _ID, role=Role.ADMIN, records=True)
def approve(caller: Caller, tasks: Tasks, id: str) -> Answer:
    proposal, seat = proposal_named(caller, tasks.journal, id)
    was = proposal.state
    if was == "withdrawn" and not proposal.work:
        raise BadInput(f"{proposal.id} cannot be approved. {decision(proposal)}")
    for finding, _, _, head in (offence for task in proposal.tasks for offence in task.proves):
        if was != "approved" and not seat.lookout.repository.commit(head):
            why = f"the commit of {finding} no longer exists, so no check could be proved"
            Parked(tasks.journal).withdraw(proposal.number, why)
            raise BadInput(f"Nothing was approved: {why}.")
    if proposal.work and was != "approved":
        works = seat.lookout.look(include=[proposal.work], reads=False, forecasts=False).works
        if not any(work.head == proposal.head for work in works):
            why = f"{proposal.work} has moved or closed since"
            if was == "parked":
                Parked(tasks.journal).withdraw(proposal.number, why)
            raise BadInput(f"Nothing was approved: {why}. Ask again for its present commit.")
    proposal = Parked(tasks.journal).approve(
        proposal.number, seat.lookout.task_branches(), caller.act, caller.asker
    )
    starts = ["its checks"] * bool(proposal.checks) + ["its agent"] * bool(proposal.tasks)
    effect = f" Queued {listed(starts)}." if starts and was != proposal.state else ""
    return _decided(proposal, " See queue --all." if was == "approved" else effect)


@command(
    "decline",
    "Turn parked work down, so that it is not proposed again",
    _ID,
    Param("why", "Your reason", "words"),
    role=Role.ADMIN,
    records=True,
)
def decline(caller: Caller, tasks: Tasks, id: str, why: str) -> Answer:
    proposal, _ = proposal_named(caller, tasks.journal, id)
    late = " What it had started goes on until you stop it." * (proposal.state == "approved")
    return _decided(Parked(tasks.journal).decline(proposal.number, why, caller.act), late)


def park_if_from_a_fork(
    caller: Caller,
    journal: Journal,
    named: Named,
    checks: Sequence[Wanted] = (),
    tasks: Sequence[Task] = (),
) -> Answer | None:
    lookout, look, row = named
    if not (commits := unapproved(lookout, look, row.work.head)):
        return None
    draft = Proposal(
        project=lookout.id,
        key=f"fork {' '.join(sorted(commits))}",
        title=f"Run code from a fork: {row.work.name} at {listed([c[:9] for c in commits])}",
        why="Read its diff first: checks run with an open network. Approval covers this commit,"
        " and no later one.",
        work=row.work.name,
        start=row.work.fork,
        head=row.work.head,
        url=row.work.link,
        commits=tuple(commits),
        checks=tuple(checks),
        tasks=tuple(tasks),
    )
    proposal = Parked(journal).propose(draft, caller.act)
    said = " holds code from a fork. "
    advice = f"{decision(proposal)} An admin can still approve {proposal.id}."
    if proposal.state == "parked":
        advice = f"This is parked until an admin says approve {proposal.id}."
    data = {"result": "unknown", "reason": row.work.name + said + advice, "parked": proposal.id}
    return Answer(Card(lines=(line(strong(row.work.name), said, advice),)), data)


def proposal_named(caller: Caller, journal: Journal, typed: str) -> tuple[Proposal, Seat]:
    if (number := proposal_number(typed)) is None:
        other = f" For a watch's finding, say fix {typed} or dismiss {typed}." * (typed[0] in "Ww")
        raise BadInput(f"{typed} is not a proposal's id. They look like P3; see parked.{other}")
    for proposal in Parked(journal).numbered([number]):
        if seat := caller.seat_in(proposal.project):
            return proposal, seat
    raise BadInput(f"There is no proposal P{number} here. See parked.")


def proposal_data(proposal: Proposal) -> dict[str, object]:
    fields = ("id", "state", "title", "commits", "decided_by", "reason")
    return {field: getattr(proposal, field) for field in fields} | {
        "findings": [f"F{number}" for number in proposal.findings]
    }


def _decided(proposal: Proposal, effect: str) -> Answer:
    card = sentence(strong(proposal.id), f" · {proposal.title} · {decision(proposal)}{effect}")
    return Answer(card, proposal_data(proposal))
