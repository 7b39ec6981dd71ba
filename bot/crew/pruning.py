"""What the state folder gives up with age. Decisions, results and spend stay for good."""

import time

from bot.checks import downloads, standing
from bot.journal.cache import Cache
from bot.journal.database import Journal
from bot.runner import packs
from bot.tasks.check_runs import CheckRuns
from bot.tasks.store import Tasks
from bot.watches.standing import forget_looks

KEPT_DAYS = 30


def prune(journal: Journal, cache: Cache) -> None:
    state, before = journal.file.parent, time.time() - KEPT_DAYS * 86400
    cache.forget_old()
    packs.forget_old(state)
    for shelf in (state / "checks", state / "upgrades", *state.glob("downloads/*")):
        downloads.forget_old(shelf, None)
    forget_looks(journal, before)
    Tasks(journal).forget_logs(before, f"The log was pruned after {KEPT_DAYS} days.")
    note = f"The output was pruned after {KEPT_DAYS} days."
    standing.forget_outputs(journal, before, note)
    CheckRuns(journal).forget_outputs(before, note)
