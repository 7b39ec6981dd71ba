"""Having a change read now, and replaying people's verdicts against another model."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from bot.config.settings import Config
from bot.errors import BadInput
from bot.judge.asking import fingerprint
from bot.judge.change import Unread
from bot.judge.findings import Finding, Findings
from bot.tasks.errands import Errand
from bot.tasks.requests import amount_in
from bot.tasks.store import Tasks
from handlers.cards.judging import judged_card
from handlers.commands import errands
from handlers.commands.caller import Caller
from handlers.commands.declaration import PROJECT, WORK, Answer, Param, Role, command
from handlers.commands.findings import finding_data
from handlers.commands.naming import find_work

_RANGE = re.compile(r"\.{2,3}|…")


@command(
    "judge",
    "Read a piece of work now, or any range of commits",
    replace(WORK, help="A branch, commits as A..B, or the word replay"),
    Param("model", "With replay: the model to try on the findings that people ruled on", "option"),
    Param("ceiling", "With replay: the most dollars to spend", "option"),
    PROJECT,
    role=Role.MEMBER,
)
def judge(
    caller: Caller,
    config: Config,
    findings: Findings,
    tasks: Tasks,
    work: str,
    model: str,
    ceiling: str,
) -> Answer:
    if work.casefold() == "replay":
        return _replay(caller, config, tasks, model, ceiling)
    if model or ceiling:
        raise BadInput("--model and --ceiling go with replay: judge replay --model M --ceiling N")
    found: Sequence[Finding]
    unread: Sequence[Unread]
    if len(ends := _RANGE.split(work, maxsplit=1)) == 2:
        seat, judgement = caller.one_seat(), None
        span = seat.lookout.span(ends[0], ends[1])
        found, unread = seat.lookout.read_range(*span)
        subject = "..".join(span)
    else:
        _, look, row = find_work(caller, work, read_now=True)
        seat, facts = caller.within(look.project.name).one_seat(), row.facts
        work, found, judgement = facts.work.name, facts.findings, facts.judgement
        unread = facts.reading.unread if facts.reading else [Unread("", facts.work.problem)]
        subject = work if facts.work.files else ""
    asked = fingerprint(seat.lookout.project, config.judge.model)
    if (
        judgement
        and judgement.is_complete
        and (judgement.asked == asked or not seat.lookout.project.judged)
    ):
        card = judged_card(work, found, unread, judgement.model, skipped=judgement.skipped)
        return Answer(card, _data(found, unread, judgement.model, judgement.skipped))
    if not (seat.lookout.project.judged and subject):
        return Answer(judged_card(work, found, unread), _data(found, unread))

    def data(outcome: Mapping[str, Any]) -> dict[str, object]:
        missing, skipped = ([Unread(**file) for file in outcome[k]] for k in ("unread", "skipped"))
        missing += [Unread("", f"not judged: {outcome['failure']}")] * bool(outcome["failure"])
        model = "" if outcome["failure"] else outcome["model"]
        return _data(findings.numbered(outcome["findings"]), missing, model, skipped)

    errand = Errand(project=seat.lookout.id, kind="judge", subject=subject, words=work)
    return errands.send(
        caller, seat, tasks, errand, f"{config.judge.model} is reading {work}", data
    )


def _replay(caller: Caller, config: Config, tasks: Tasks, model: str, ceiling: str) -> Answer:
    seat = caller.acting_as(Role.ADMIN).one_seat()
    if not (model and ceiling):
        raise BadInput("Say which model, and the most to spend: judge replay --model M --ceiling 5")
    dollars = amount_in(ceiling)
    if not seat.lookout.project.judged:
        raise BadInput(f"The judge is off for {seat.name}. See [judge] and judged in the config.")
    errand = Errand(project=seat.lookout.id, kind="judge replay", subject=model, words=str(dollars))
    return errands.send(caller, seat, tasks, errand, f"Asking {model} about ruled findings", dict)


def _data(
    found: Sequence[Finding],
    unread: Sequence[Unread],
    model: str = "",
    skipped: Sequence[Unread] = (),
) -> dict[str, object]:
    return {
        "findings": list(map(finding_data, found)),
        "unread": list(map(vars, unread)),
        "skipped": list(map(vars, skipped)),
        "model": model or None,
    }
