"""Answers kept with the facts that they follow from, so that none can outlive its facts."""

from collections.abc import Callable, Collection, Hashable
from typing import Any, TypeVar

Value = TypeVar("Value")


class Memo:
    """Facts are compared, not hashed. Threads may share one: at worst, both compute."""

    def __init__(self, depth: int = 2) -> None:
        """`depth` is how many sets of facts are kept for each question."""
        self._depth = depth
        self._known: dict[Hashable, tuple[tuple[tuple[object, ...], Any], ...]] = {}

    def of(self, question: Hashable, compute: Callable[[], Value], *facts: object) -> Value:
        """Callers share the answer, and must not change it."""
        known = self._known.get(question, ())
        entry = next((entry for entry in known if entry[0] == facts), None)
        if entry:
            answer: Value = entry[1]
        else:
            answer = compute()
            # The older of two equal answers is the one that later facts hold, and compare at once.
            answer = next((old for _, old in known if old == answer), answer)
        others = [other for other in known if other is not entry]
        self._known[question] = ((facts, answer), *others[: self._depth - 1])
        return answer

    def forget(self, question: Hashable) -> None:
        self._known.pop(question, None)

    def keep_only(self, questions: Collection[Hashable]) -> None:
        for question in set(self._known).difference(questions):
            self.forget(question)
