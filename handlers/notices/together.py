"""One message for each set of work that fails together, edited until that ends."""

from collections.abc import Sequence

from bot.config.settings import Project
from bot.desk.mutes import Mutes
from bot.journal.database import Journal
from bot.landing.breakages import Breakages
from handlers.cards.landing import breakage_card
from handlers.delivery.outbox import Outbox
from handlers.notices.destination import destinations


def warn(journal: Journal, id: int, project: Project, surfaces: Sequence[str]) -> None:
    outbox = Outbox(journal)
    for one in Breakages(journal, id).all():
        muted = Mutes(journal).of(id).collision(one.heads, ())
        is_wanted = project.notices.collision == "now" and one.holds and not muted
        for to in destinations(project, surfaces):
            key = to.key("together", id, one.id)
            may_see = to.everything or one.public
            # A public channel hears nothing of unpushed commits, except that the warning ended.
            if (may_see and is_wanted) or (outbox.with_keys([key]) and (may_see or one.ended_at)):
                outbox.put(key, to.address, breakage_card(one, project.name, to.everything))
