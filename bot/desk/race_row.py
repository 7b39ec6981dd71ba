"""A race's one row on the desk, in place of its entrants' rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from bot.desk.row import Reason, Row, Tier, WorkFacts
from bot.desk.standings import lead, standings
from bot.desk.task_work import placeholder
from bot.desk.tiers import about_collisions
from bot.forecast.collisions import Collision
from bot.tasks.races import Race, desk_name
from bot.tasks.task import GOING
from bot.wording import clipped, counted, listed
from bot.work.branches import Trunk


def race_row(
    race: Race,
    rows: Mapping[str, Row],
    collisions: Sequence[Collision],
    uncommitted: Sequence[Collision],
    base: Trunk,
) -> Row | None:
    """It has the leader's size and everybody's cost. None when no entrant has anything to show."""
    placings = standings(race)
    going = [task for task in race.entrants if task.state in GOING]
    works = [rows[placing.task.branch].work for placing in placings if placing.task.branch in rows]
    works += (placeholder(task, base) for task in going)
    if not works:
        return None
    unpriced = any(task.unpriced for task in race.entrants)
    facts = WorkFacts(
        replace(works[0], name=desk_name(race.contest.number), link="", pull=0, aliases=()),
        None,
        collisions=collisions,
        task=replace(race.entrants[0], dollars=race.dollars, unpriced=unpriced),
        race=race.id,
        uncommitted=uncommitted,
    )
    tier, fix = Tier.YOU, f"Say show {race.id}, then pick TASK; or drop {race.id}."
    if stuck := [task.name for task in race.entrants if task.state in ("asking", "over-budget")]:
        state = f"{listed(stuck)} cannot go on without you"
    elif going:
        tier, fix, state = Tier.AUTHOR, "", f"{len(going)} still working"
    else:
        state = f"pick one: {lead(placings)}" if placings[0].contends else lead(placings).lower()
    about = f"{counted(len(placings), 'entrant')} on “{clipped(race.entrants[0].headline, 40)}”"
    notes = (replace(reason, tier=tier, is_note=True) for reason in about_collisions(facts))
    return Row(facts, tier, (Reason(tier, f"{about}, {state}", fix), *notes))
