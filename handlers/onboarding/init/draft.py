"""What init has been told so far. None of it is on disk yet."""

from dataclasses import dataclass

from bot.config.editing import Edit
from bot.config.settings import Project
from bot.desk.lookout import Lookout
from bot.journal.cache import Cache
from bot.journal.database import Journal
from handlers.onboarding.init.keyring import Keyring
from handlers.onboarding.interview import Interview


@dataclass(frozen=True)
class Draft:
    name: str
    edit: Edit
    interview: Interview
    keyring: Keyring
    journal: Journal
    cache: Cache

    @property
    def project(self) -> Project:
        return self.edit.config().projects[self.name]

    @property
    def table(self) -> tuple[str, str]:
        return "projects", self.name

    def set(self, key: str, value: object) -> None:
        """`key` may have dots."""
        self.edit.set((*self.table, *key.split(".")), value)

    def lookout(self) -> Lookout:
        return Lookout(self.project, self.journal, self.cache, patient=False)
