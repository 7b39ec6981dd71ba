"""An answer to plain words, before its suggestions have their numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.journal.database import Journal
from handlers.cards.card import Card, Line, dim, line
from handlers.cards.suggestions import suggestion_lines
from handlers.commands.confirming import GOOD_FOR_SECONDS, Suggestion, keep
from handlers.commands.declaration import Role


@dataclass(frozen=True)
class Outcome:
    said: Sequence[Line]
    verdicts: Sequence[Line] = ()
    suggestions: Sequence[Suggestion] = ()
    cause: str = ""
    footnote: str = ""

    def kept_in(self, journal: Journal) -> Card:
        """Call this in the transaction that queues the card, so that neither exists alone."""
        lines = [*self.said, *self.verdicts]
        for position, one in enumerate(self.suggestions):
            id = keep(journal, one, f"{self.cause}:{position}")
            lines += suggestion_lines(id, one.commands, one.role is Role.ADMIN, GOOD_FOR_SECONDS)
        return Card(lines=(*lines, *[line(dim(self.footnote))] * bool(self.footnote)))
