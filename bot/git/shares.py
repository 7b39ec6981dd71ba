"""Spreads one long batch over several git processes."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")


def in_shares(work: Callable[[Sequence[Item]], None], items: Sequence[Item], worth: int) -> None:
    """Takes one more processor for each `worth` of the items."""
    count = min(os.cpu_count() or 1, 8, len(items) // worth + 1)
    if count > 1:
        with ThreadPoolExecutor(count) as pool:
            list(pool.map(work, (items[first::count] for first in range(count))))
    elif items:
        work(items)
