"""How well the agents have done, and the judge."""

import time
from dataclasses import replace
from datetime import datetime

from bot.config.settings import TERMINAL, Config
from bot.errors import BadInput, LanddeskError
from bot.evals import calibration, export, judge_record, landings, runs
from bot.evals.periods import start_of
from bot.evals.recording import bring_up_to_date
from bot.evals.scorecard import outside, score, scorecard
from bot.journal.database import Journal
from bot.tasks.store import Tasks
from handlers.cards.card import Attachment, Card, dim, line
from handlers.cards.chart import chart
from handlers.cards.judging import calibration_card
from handlers.cards.scorecards import scorecard_card
from handlers.commands.caller import Caller
from handlers.commands.declaration import PROJECT, Answer, Param, Role, command


@command(
    "evals",
    "What a landed task costs, and how each agent does; or how the judge does",
    Param("what", "A project, or judge for how often its findings were real", "word"),
    Param("by", "What to compare. Default: harness", "option", choices=runs.FACETS),
    Param("since", "Such as 12h, 8w, 2026-01-31 or all. Default: 30d", "option"),
    Param("csv", "As a file for a spreadsheet", "flag"),
    PROJECT,
    role=Role.MEMBER,
)
def evals(
    caller: Caller, config: Config, tasks: Tasks, what: str, by: str, since: str, csv: bool
) -> Answer:
    journal, now = tasks.journal, time.time()
    if what.casefold() == "judge":
        if by or since or csv:
            raise BadInput("evals judge takes no --by, --since or --csv.")
        return _of_the_judge(caller, journal)
    caller, by = caller.within(what) if what else caller, by or "harness"
    start = start_of(since or "30d", now, config.zone)

    def day(moment: float) -> str:
        return f"{datetime.fromtimestamp(moment, config.zone):%Y-%m-%d}"

    every, pieces, notes, failures = [], [], [], []
    for seat in caller.seats:
        try:
            read_from = bring_up_to_date(journal, seat.lookout)
            every += runs.of_project(journal, seat.lookout, by, start)
        except LanddeskError as error:
            notes.append(f"{seat.name} is left out, since it could not be read: {error}")
            failures.append(type(error)(notes[-1]))
            continue
        pieces += landings.elsewhere(journal, seat.lookout.id, start)
        if day(start) < day(read_from):
            notes.append(f"Work started elsewhere is counted from {day(read_from)} in {seat.name}.")
    if failures and len(failures) == len(caller.seats):
        raise failures[0]
    scores, elsewhere = scorecard(every, start, now), outside(pieces)
    data = {
        "by": by,
        "since": start,
        "rows": list(map(export.row, scores)),
        "elsewhere": [one._asdict() for one in elsewhere],
        "notes": notes,
    }
    projects = ", ".join(seat.name for seat in caller.seats)
    title = f"Scorecard · {projects} · by {by} · {f'since {day(start)}' if start else 'all time'}"
    wide = caller.act.actor.surface in ("shell", TERMINAL)
    if csv:
        # Without the mark, Excel misreads names that are not ASCII. A pipe is better off without.
        text = "\ufeff" * (not wide) + export.as_csv(scores, elsewhere, score("", [], start, now))
        lines = tuple(line(dim(note)) for note in notes)
        return Answer(Card(title, lines, attachment=Attachment("scorecard.csv", text)), data)
    card = scorecard_card(title, scores, elsewhere, notes, wide)
    return Answer(card if wide else replace(card, image=chart(scores)), data)


def _of_the_judge(caller: Caller, journal: Journal) -> Answer:
    tables = judge_record.tables(journal, caller.projects)
    whole = calibration.total(tables["question"].values())
    data = {
        f"by_{key}": [{"name": name, **vars(s), "rate": s.rate} for name, s in table.items()]
        for key, table in tables.items()
    }
    projects = ", ".join(seat.name for seat in caller.seats)
    card = calibration_card(projects, whole, {f"By {key}": table for key, table in tables.items()})
    return Answer(card, {**vars(whole), "rate": whole.rate, **data})
