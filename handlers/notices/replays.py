"""Each replay's one message, in members' channels."""

from collections.abc import Mapping, Sequence

from bot.config.settings import Project
from bot.journal.events import Event, numbers_in
from bot.replays import results
from bot.replays.ending import OVER
from bot.tasks.contests import Contests
from bot.tasks.errands import Errands
from bot.tasks.store import Tasks
from handlers.cards.replays import replay_card
from handlers.delivery.outbox import Outbox
from handlers.notices.destination import for_members


def follow(
    tasks: Tasks,
    projects: Mapping[int, Project],
    surfaces: Sequence[str],
    happened: Sequence[Event],
) -> None:
    """Call it inside a transaction."""
    journal, outbox = tasks.journal, Outbox(tasks.journal)
    ended = tasks.numbered(numbers_in((event for event in happened if event.kind in OVER), "T"))
    errands = map(Errands(journal).get, numbers_in(happened, "E"))
    numbers = {
        *numbers_in(happened, "R"),
        *(task.contest for task in ended),
        *(int(errand.subject[1:]) for errand in errands if errand.kind == "replay"),
    }
    for contest in Contests(journal).numbered(numbers):
        if contest.kind != "replay" or not (project := projects.get(contest.project)):
            continue
        replay = results.standing(tasks, contest)
        for to in for_members(project, surfaces):
            key = to.key("replay", contest.number)
            # What began and ended elsewhere while this bot was down is not news here.
            is_news = not replay.is_over or contest.asker.surface == to.surface
            if is_news or outbox.with_keys([key]):
                outbox.put(key, to.address, replay_card(replay, project.name))
