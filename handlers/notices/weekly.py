"""The week against the one before. One that fell due while the bot was down is sent once."""

from collections.abc import Iterable

from bot import cron
from bot.desk.lookout import Lookout
from bot.evals import landings, runs
from bot.evals.recording import bring_up_to_date
from bot.evals.scorecard import Score, score
from bot.journal.database import Journal
from handlers.cards.card import Card
from handlers.cards.scorecards import weekly_card
from handlers.delivery.outbox import Outbox
from handlers.notices.destination import for_members

WEEK = 7 * 86400


def send_if_due(journal: Journal, lookout: Lookout, surfaces: Iterable[str], now: float) -> bool:
    project = lookout.project
    if project.weekly == "off":
        return False
    sent = False
    for to in for_members(project, surfaces):
        mark = to.key("weekly", project.name)
        if (last := journal.mark(mark)) is None:
            journal.set_mark(mark, now)
        elif (
            due := cron.next_after(project.weekly, project.zone, last)
        ) and due.timestamp() <= now:
            card = _card(journal, lookout, now)
            with journal.transaction():
                journal.set_mark(mark, now)
                if card:
                    Outbox(journal).put(f"{mark}:{due.timestamp():.0f}", to.address, card)
                    sent = True
    return sent


def _card(journal: Journal, lookout: Lookout, now: float) -> Card | None:
    bring_up_to_date(journal, lookout)
    every = runs.of_project(journal, lookout, "harness")
    others = [fate.landed_at for _, fate in landings.elsewhere(journal, lookout.id, now - 2 * WEEK)]

    def week(end: float) -> tuple[Score, int]:
        """Its tasks are those that landed in it, whenever they began."""
        its = [r for r in every if r.outlook == "people" or 0 <= end - (r.landed_at or 0) < WEEK]
        return score("", its, 0, now), sum(0 <= end - at < WEEK for at in others)

    (this, outside), (last, outside_before) = week(now), week(now - WEEK)
    if not (this.landed.some or last.landed.some or outside or outside_before):
        return None
    return weekly_card(lookout.project.name, this, last, (outside, outside_before))
