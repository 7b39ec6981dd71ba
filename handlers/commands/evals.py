"""How well the judge has done."""

from bot.evals import calibration
from bot.judge.findings import Finding, Findings
from handlers.cards.judging import calibration_card
from handlers.commands.caller import Caller
from handlers.commands.declaration import PROJECT, Answer, Param, Role, command


@command(
    "evals",
    "How often the judge's findings were real, by question, probability and model",
    Param("what", "What to score", "word", required=True, choices=("judge",)),
    PROJECT,
    role=Role.MEMBER,
)
def evals(caller: Caller, findings: Findings) -> Answer:
    found = [finding for id in caller.projects for finding in findings.of_project(id)]
    found.sort(key=lambda finding: finding.severity)
    bands = calibration.scores(found, calibration.band)
    tables = {
        "question": calibration.scores(found, lambda finding: finding.question),
        "probability": {name: bands[name] for name in calibration.BANDS if name in bands},
        "model": calibration.scores(found, _model),
    }
    whole = calibration.score(found)
    data = {
        f"by_{key}": [{"name": name, **vars(s), "rate": s.rate} for name, s in table.items()]
        for key, table in tables.items()
    }
    projects = ", ".join(seat.name for seat in caller.seats)
    card = calibration_card(projects, whole, {f"By {key}": table for key, table in tables.items()})
    return Answer(card, {**vars(whole), "rate": whole.rate, **data})


def _model(finding: Finding) -> str:
    return finding.opinion.model if finding.opinion else calibration.RULES_ONLY
