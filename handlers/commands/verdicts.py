"""Saying what you think of a finding: verdict, accept and reply."""

from bot.judge.findings import Finding, Findings
from bot.judge.verdicts import Verdict, reason_in, verdict_in
from handlers.cards.card import sentence
from handlers.cards.findings import RULINGS, who
from handlers.commands.caller import Caller
from handlers.commands.declaration import FINDING, Answer, Param, Role, command
from handlers.commands.findings import finding_data

_NEXT = {
    "real": " It holds {} until the code changes, or somebody accepts it.",
    "not-real": " It will stay quiet.",
    "accept": " It no longer holds {}.",
}


@command(
    "verdict",
    "Say whether a finding is real",
    FINDING,
    Param("verdict", "Your verdict", "word", required=True, choices=("real", "not-real")),
    Param("why", "Your reason", "words"),
    role=Role.MEMBER,
    records=True,
)
def verdict(caller: Caller, findings: Findings, id: str, verdict: Verdict, why: str) -> Answer:
    return _decide(caller, findings, id, verdict, reason_in(why))


@command(
    "accept",
    "Say that a finding is real but tolerated, so that it stops blocking",
    FINDING,
    Param("why", "Why it can stay", "words", required=True),
    role=Role.MEMBER,
    records=True,
)
def accept(caller: Caller, findings: Findings, id: str, why: str) -> Answer:
    return _decide(caller, findings, id, "accept", reason_in(why))


@command(
    "reply",
    "Answer a finding, as a reply in its thread would",
    FINDING,
    Param("words", "Your answer", "words", required=True),
    role=Role.MEMBER,
    records=True,
)
def reply(caller: Caller, findings: Findings, id: str, words: str) -> Answer:
    if said := verdict_in(words):
        return _decide(caller, findings, id, *said)
    finding, _ = caller.finding(findings, id)
    findings.answer(finding, words, caller.act)
    waits = " It now waits for a verdict: real or not real." * (
        finding.is_open and not finding.verdict
    )
    return _updated(findings, finding, f"Recorded as an answer to {finding.id}.{waits}")


def _decide(caller: Caller, findings: Findings, id: str, verdict: Verdict, why: str) -> Answer:
    finding, _ = caller.finding(findings, id)
    findings.decide(finding, verdict, why, caller.act)
    text = f"{finding.id} is {RULINGS[verdict]}, says {who(caller.act.actor)}."
    effect = _NEXT[verdict].format(finding.work) if finding.state == "present" else ""
    return _updated(findings, finding, text + effect)


def _updated(findings: Findings, finding: Finding, text: str) -> Answer:
    now = findings.numbered([finding.number])
    return Answer(sentence(text), {"findings": list(map(finding_data, now))})
