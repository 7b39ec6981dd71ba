"""Reactions as verdicts. They are compared with what stands, so hearing one twice is harmless."""

from bot.judge.findings import Finding, Findings
from bot.judge.verdicts import REACTION, Verdict, in_force
from handlers.cards.card import NOT_REAL, REAL
from handlers.commands.caller import Caller
from handlers.commands.declaration import Role

_MEANING: dict[str, Verdict] = {REAL: "real", NOT_REAL: "not-real"}


def standing(finding: Finding, surface: str) -> set[tuple[str, str]]:
    """Each user and emoji that counts as a verdict now."""
    return {
        (event.actor.id, emoji)
        for event in in_force(finding.history)
        for emoji, verdict in _MEANING.items()
        if (event.actor.surface, event.actor.route, event.kind) == (surface, REACTION, verdict)
    }


def apply(findings: Findings, number: int, emoji: str, added: bool, caller: Caller) -> None:
    (finding,) = findings.numbered([number])
    actor = caller.act.actor
    stands = (actor.id, emoji) in standing(finding, actor.surface)
    if added and not stands:
        caller.acting_as(Role.MEMBER).finding(findings, finding.id)
        findings.decide(finding, _MEANING[emoji], "", caller.act)
    elif stands and not added:
        findings.withdraw_reaction(finding, _MEANING[emoji], caller.act)
