"""A proposal that waits for an admin."""

from collections.abc import Sequence
from dataclasses import replace

from bot.judge.findings import Finding
from bot.tasks.parked import Proposal
from bot.wording import clipped
from handlers.cards.card import Button, Card, Line, Span, dim, excerpt, item, line, strong
from handlers.cards.findings import finding_item


def proposal_card(
    proposal: Proposal, project: str, evidence: Sequence[Finding], own_message: bool = True
) -> Card:
    lines = [line(Span(proposal.title, "strong", proposal.url)), line(proposal.why)]
    lines += (
        item(
            f"Run the checks on {check.work}" + (f", for {check.asker.name}" if check.asker else "")
        )
        for check in proposal.checks
    )
    lines += (
        item(f"Start {task.agent}, for {task.asker.name}: {clipped(task.request, 300)}")
        for task in proposal.tasks
        if task.agent
    )
    for finding in evidence:
        lines += replace(finding_item(finding), buttons=()), excerpt(finding.excerpt)
    lines.append(line(strong(decision(proposal))))
    title = f"{proposal.id} · {proposal.state} · {project}"
    return Card(title, tuple(lines), _buttons(proposal), invites_verdict=own_message)


def proposal_item(proposal: Proposal, project: str) -> Line:
    return item(
        *(strong(proposal.id), "  ", Span(proposal.title, url=proposal.url)),
        dim(f" · {project}" * bool(project) + f" · {decision(proposal)}"),
        buttons=_buttons(proposal),
    )


def decision(proposal: Proposal) -> str:
    if proposal.state == "parked":
        return "Nothing runs until an admin approves."
    why = f": {clipped(proposal.reason, 300).rstrip('.')}" * bool(proposal.reason)
    return f"{proposal.state.capitalize()} by {proposal.decided_by}{why}."


def _buttons(proposal: Proposal) -> tuple[Button, ...]:
    actions = [*["diff"] * bool(proposal.head), "approve", "decline"] * (proposal.state == "parked")
    return tuple(Button(action.capitalize(), f"{action} {proposal.id}") for action in actions)
