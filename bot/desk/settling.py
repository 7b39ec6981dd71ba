"""Which work has stopped moving, and so is worth reading."""

from collections.abc import Sequence

from bot.work.piece import Work
from bot.work.survey import RECENT


class Settling:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._still_since: dict[tuple[str, str], float] | None = None

    def settled(self, works: Sequence[Work], now: float) -> set[str]:
        """A commit's date is all there is at first. After that, moving is what we saw move."""
        before = self._still_since
        self._still_since = {}
        for work in works:
            by_date = before is None or work.moved_at < now - RECENT
            first_guess = min(work.moved_at, now) if by_date else now
            state = (work.name, work.head)
            self._still_since[state] = (before or {}).get(state, first_guess)
        return {name for (name, _), at in self._still_since.items() if now - at >= self._seconds}
