"""Money for direct requests to a model. Each is paid for in advance, at the most it could cost."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from bot.agents.turn import Spent
from bot.errors import LanddeskError


class OutOfMoney(LanddeskError):
    def __init__(self, message: str, own_ceiling: bool) -> None:
        """`own_ceiling` is False when a task's or the day's budget was in the way."""
        super().__init__(message)
        self.own_ceiling = own_ceiling


class Allowance:
    """Safe to share between threads."""

    def __init__(
        self,
        ceiling: float,
        budget: Callable[[], tuple[float, str]] = lambda: (float("inf"), ""),
        record: Callable[[Spent], None] = lambda _: None,
    ) -> None:
        """`budget` gives the dollars left under the tightest other limit, and names it."""
        self.ceiling, self._budget, self._record = ceiling, budget, record
        self.used = 0.0
        """A model with no known price counts as the dearest."""
        self.unpriced = False
        self._promised: list[float] = []
        self._settled = threading.Condition()

    @contextmanager
    def reserving(self, dollars: float) -> Iterator[None]:
        with self._settled:
            # What is under way usually costs far less than was set aside for it.
            while refusal := self._refusal(dollars + sum(self._promised)):
                if not self._promised:
                    raise refusal
                self._settled.wait()
            self._promised.append(dollars)
        try:
            yield
        finally:
            with self._settled:
                self._promised.remove(dollars)
                self._settled.notify_all()

    def pay(self, spent: Spent, counted_as: float) -> None:
        with self._settled:
            self.used += counted_as
            self.unpriced |= spent.dollars is None
            self._record(spent)

    def _refusal(self, dollars: float) -> OutOfMoney | None:
        if self.used + dollars > self.ceiling:
            return OutOfMoney(f"it would pass the ceiling of ${self.ceiling:,.2f}", True)
        left, name = self._budget()
        return (
            OutOfMoney(f"too little is left, with {name} used", False) if dollars > left else None
        )
