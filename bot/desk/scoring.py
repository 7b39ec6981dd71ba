"""Writes down what a look saw of each entrant, so that standings outlive the losers' rows."""

from dataclasses import asdict

from bot.desk.look import Look
from bot.desk.standings import NOT_AS_ASKED, Score, lead, score_of, standings
from bot.journal import events
from bot.judge.asking import switched_off
from bot.tasks.contests import Contests
from bot.tasks.races import Race, Races
from bot.tasks.store import CALL, Tasks
from bot.tasks.task import GOING

_STILL_RACING = (*GOING, "asking", "over-budget")


def keep_score(tasks: Tasks, look: Look) -> list[Race]:
    """The open races, brought up to date."""
    numbers = {task.contest for task in look.tasks.values() if task.part == "entrant"}
    return [
        _scored(tasks, race, look) for race in Races(tasks).numbered(numbers) if not race.ending
    ]


def _scored(tasks: Tasks, race: Race, look: Look) -> Race:
    rows = {row.work.name: row for row in look.rows}
    judges_request = NOT_AS_ASKED not in switched_off(look.project)
    seen = [look.tasks[task.branch] for task in race.entrants if task.branch in look.tasks]
    before = race.contest.facts.get("scores", {})
    scores = dict(before)
    for task in seen:
        if row := rows.get(task.branch):
            scores[task.name] = asdict(score_of(row, task.head, judges_request))
        elif task.branch not in look.older and task.state != "dropped":
            scores[task.name] = asdict(Score(task.head))
    is_news = not race.contest.facts.get("finished") and not any(
        task.state in _STILL_RACING for task in (*seen, *race.entrants)
    )
    if scores == before and not is_news:
        return race
    races, contests, number = Races(tasks), Contests(tasks.journal), race.contest.number
    with tasks.journal.transaction():
        if (now := races.get(number)).ending:
            return race
        race = Race(contests.note(number, scores=scores), now.entrants)
        if is_news and not race.contest.facts.get("finished"):
            contests.note(number, finished=True)
            placings = standings(race)
            advice = "Pick one" if placings[0].contends else "Retry one"
            text = f"All have finished. {lead(placings)}. {advice}, or drop {race.id}."
            events.record(tasks.journal, race.contest.project, race.id, CALL, text=text)
    return race
