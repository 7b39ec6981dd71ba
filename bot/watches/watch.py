"""How a watch is declared, and what its look is given."""

from collections.abc import Callable
from dataclasses import dataclass

from bot.config.settings import Project
from bot.desk.lookout import Lookout
from bot.journal.cache import Cache
from bot.journal.database import Journal
from bot.tasks.store import Tasks
from bot.watches.seen import Seen
from bot.watches.sightings import Sightings
from bot.watches.standing import Standing


@dataclass(frozen=True)
class View:
    """For reading only: a look that is given up on may still be running."""

    lookout: Lookout
    journal: Journal
    cache: Cache
    earlier: Sightings
    standing: Standing
    now: float

    @property
    def project(self) -> Project:
        return self.lookout.project

    @property
    def tasks(self) -> Tasks:
        return Tasks(self.journal)


@dataclass(frozen=True, kw_only=True)
class Watch:
    name: str
    tells: str
    acts: str = ""
    """What it does when it may start agents. Empty if it only ever tells."""
    schedule: str
    look: Callable[[View], Seen]
    """It may raise any LanddeskError, which is a look that could not be made."""
    address: Callable[[Lookout], str] | None = None
    """Where it asks, or "" for many places. None if it needs no network."""
    lacks: Callable[[Lookout], str] = lambda _: ""
    """Why it cannot work in this project. Finding out costs no request."""
    stands_itself_up: bool = False
    needs_an_agent: bool = True
