"""Says once that a project cannot be seen properly, and marks the message when it can."""

import re
from collections.abc import Sequence

from bot.forecast.warnings import REOPEN_SECONDS
from bot.journal.database import Journal
from handlers.cards.card import Card, line
from handlers.cards.collisions import CLEARED
from handlers.delivery.outbox import Outbox
from handlers.notices.destination import Destination


def report(
    journal: Journal, to: Destination, project: str, problems: Sequence[str], now: float
) -> None:
    mark = to.key("problem", project)
    last = journal.mark(mark, {"began": now, "gist": "", "cleared": 0})
    # Errors quote timings that differ at every try.
    gist = re.sub(r"\d+", "", " ".join(problems))
    if gist == last["gist"]:
        return
    continues = last["gist"] or now - last["cleared"] < REOPEN_SECONDS
    began = last["began"] if continues else now
    card = Card(f"⚠ {project} needs attention", tuple(map(line, problems)))
    cleared = Card(f"{CLEARED}{project} can be seen in full again")
    Outbox(journal).put(f"{mark}:{began}", to.address, card if problems else cleared)
    journal.set_mark(mark, {"began": began, "gist": gist, "cleared": now})
