"""Looking at one thing: show and diff."""

import re
from contextlib import suppress
from dataclasses import replace

from bot.config.settings import Config
from bot.desk.lookout import Lookout
from bot.errors import BadInput, LanddeskError
from bot.git import diffs
from bot.judge.findings import Findings, number_in
from bot.landing.breakages import Breakages
from bot.tasks.parked import Proposal, proposal_number
from bot.tasks.store import Tasks
from bot.tasks.waiting import current_waits
from bot.wording import counted
from handlers.cards.card import Attachment, Card, dim, line
from handlers.cards.desk import size
from handlers.cards.findings import finding_card
from handlers.cards.parked import proposal_card
from handlers.cards.review import review_card
from handlers.cards.tasks import progress_card
from handlers.cards.watches import found_card
from handlers.commands import racing
from handlers.commands.caller import Caller, Seat
from handlers.commands.declaration import PROJECT, WORK, Answer, command
from handlers.commands.desk import row_data
from handlers.commands.findings import finding_data
from handlers.commands.naming import NoSuchWork, find_work
from handlers.commands.parked import proposal_data, proposal_named
from handlers.commands.task_views import task_data
from handlers.commands.watches import found_data, sighting_named

MOST_PATCH_BYTES = 5_000_000


@command(
    "show",
    "The half-minute review of a piece of work, or one finding",
    replace(
        WORK, help="A branch or pull request, a finding such as F12 or W12, a proposal or a race"
    ),
    PROJECT,
)
def show(caller: Caller, config: Config, findings: Findings, tasks: Tasks, work: str) -> Answer:
    try:
        lookout, look, row = find_work(caller, work, in_full=True)
    except NoSuchWork:
        if other := _sighting_or_proposal(caller, tasks, work):
            return other
        if race := racing.race_named(caller, tasks, work):
            return racing.shown(tasks, *race)
        with suppress(LanddeskError):
            task, seat = caller.task(tasks, work)
            wait = current_waits(tasks, config, caller.projects).get(task.id)
            card = progress_card(task, seat.name if seat else "", wait)
            buttons = tuple(button for button in card.buttons if button.label != "Show")
            return Answer(replace(card, buttons=buttons, opens_thread=False), task_data(task))
        if number_in(work) is None or work.isdigit():
            raise
        finding, project = caller.finding(findings, work)
        card = finding_card(finding, project, own_message=False)
        if not caller.at_the_machine:
            hint = (
                f"Reactions and replies do not count on this copy. Type reply {finding.id} WORDS."
            )
            card = replace(card, lines=(*card.lines, line(dim(hint))))
        return Answer(card, {"findings": [finding_data(finding)]})
    request = row.facts.task.request if row.facts.task else lookout.request_behind(row.work)
    holding = Breakages(tasks.journal, look.project_id).holding(look)
    breakages = [one for one in holding if row.work.name in one.heads]
    data = row_data(look, row) | {
        "asked": request,
        "files": [file._asdict() for file in row.work.files],
        "findings": [finding_data(finding) for finding in row.facts.findings],
        "collisions": [vars(collision) for collision in row.facts.collisions],
        "red_together": [list(one.heads) for one in breakages],
        "link": row.work.link or None,
    }
    return Answer(review_card(look, row, request, breakages), data)


def _sighting_or_proposal(caller: Caller, tasks: Tasks, typed: str) -> Answer | None:
    if sighted := sighting_named(caller, tasks, typed):
        found, seat = sighted
        card = found_card(found, seat.name, tasks.get(found.task).name if found.task else "")
        return Answer(card, {"findings": [found_data(found, tasks)]})
    if proposal_number(typed) is not None:
        proposal, seat = proposal_named(caller, tasks.journal, typed)
        evidence = Findings(tasks.journal).numbered(proposal.findings)
        return Answer(proposal_card(proposal, seat.name, evidence, False), proposal_data(proposal))
    return None


@command("diff", "The patch of a piece of work, with secrets masked", WORK, PROJECT)
def diff(caller: Caller, tasks: Tasks, work: str) -> Answer:
    if proposal_number(work) is not None:
        with suppress(BadInput):  # It may be a branch's name.
            return _proposed_diff(*proposal_named(caller, tasks.journal, work))
    try:
        lookout, _, row = find_work(caller, work)
    except NoSuchWork:
        racing.refuse_a_race(caller, tasks, work)
        if lost := _entrants_diff(caller, tasks, work):
            return lost
        # Only a look in full knows of a worktree that has edits and no commit.
        lookout, _, row = find_work(caller, work, in_full=True)
    found = row.work
    if not found.files:
        raise LanddeskError(
            f"There is no patch for {found.name}: {found.problem or 'no commits yet'}."
        )
    against = found.parent or found.target.name
    summary = f"{size(found)} in {counted(len(found.files), 'file')}, against {against}"
    return _patch(lookout, found.name, found.start, found.head, against, summary)


def _entrants_diff(caller: Caller, tasks: Tasks, typed: str) -> Answer | None:
    """One that is out of its race has left the desk, but its commits are kept."""
    try:
        task, seat = caller.task(tasks, typed)
    except LanddeskError:
        return None
    if not seat or task.part not in ("entrant", "loser"):
        return None
    if task.head in ("", task.start):
        raise LanddeskError(f"There is no patch for {task.name}: it has no commits.")
    summary = f"{task.state}, at {task.head[:9]}, against where its race began"
    return _patch(seat.lookout, task.branch, task.start, task.head, task.start[:12], summary)


def _proposed_diff(proposal: Proposal, seat: Seat) -> Answer:
    """Exactly what approval would let run, wherever its branch is by now."""
    if not proposal.head:
        raise LanddeskError(f"{proposal.id} has no change yet. See show {proposal.id}.")
    start, summary = proposal.start, f"{proposal.work} at {proposal.head[:9]}"
    return _patch(seat.lookout, proposal.id, start, proposal.head, start[:12], summary)


def _patch(lookout: Lookout, name: str, start: str, end: str, against: str, summary: str) -> Answer:
    patch = diffs.patch(lookout.repository.git, start, end, MOST_PATCH_BYTES + 1)
    if len(patch) > MOST_PATCH_BYTES:
        raise LanddeskError(
            f"The patch of {name} is over the limit of {MOST_PATCH_BYTES // 10**6} MB."
            f" Read it with git diff {against}...{end[:12]}"
        )
    file = Attachment(
        re.sub(r"[^\w.-]+", "-", name)[:80] + ".patch", patch.decode(errors="replace")
    )
    return Answer(Card(f"Diff · {name}", (line(summary),), attachment=file), {"patch": file.text})
