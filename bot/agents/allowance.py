"""Money for direct requests to a model. Each is paid for in advance, at the most it could cost."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from bot.agents.turn import Spent
from bot.errors import LanddeskError

_promised: list[tuple["Allowance", float]] = []
"""By every reading and answer in this process, since they share the day's budget."""
_settled = threading.Condition()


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

    @contextmanager
    def reserving(self, dollars: float) -> Iterator[None]:
        with _settled:
            # What is under way usually costs far less than was set aside for it.
            while refusal := self._refusal(dollars):
                if not any(owner is self or not refusal.own_ceiling for owner, _ in _promised):
                    raise refusal
                _settled.wait()
            _promised.append((self, dollars))
        try:
            yield
        finally:
            with _settled:
                _promised.remove((self, dollars))
                _settled.notify_all()

    def pay(self, spent: Spent, counted_as: float) -> None:
        with _settled:
            self.used += counted_as
            self.unpriced |= spent.dollars is None
        self._record(spent)

    def _refusal(self, dollars: float) -> OutOfMoney | None:
        own = sum(amount for owner, amount in _promised if owner is self)
        if self.used + own + dollars > self.ceiling:
            return OutOfMoney(f"it would pass the ceiling of ${self.ceiling:,.2f}", True)
        left, name = self._budget()
        if dollars + sum(amount for _, amount in _promised) <= left:
            return None
        text = f"a request may cost ${dollars:,.2f}, and {name} is used; an admin can extend that"
        return OutOfMoney(text, False)
