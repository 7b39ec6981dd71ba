"""One bot under steady traffic with no faults: does anything grow?"""

import asyncio
import time
from statistics import median

import psutil

_MOST_GROWTH = {"MB": (1.1, 0), "threads": (1, 8), "descriptors": (1, 24), "% CPU": (1.5, 5)}
"""A factor and a sum, from the second quarter to the last. The first is for warming up."""


async def quarters(stage, seconds):
    """For each measure, its median in each quarter. CPU is that of the bot's own process."""
    bot, medians = psutil.Process(stage.process.pid), {name: [] for name in _MOST_GROWTH}
    for _ in range(4):
        samples, end = [], time.monotonic() + seconds / 4
        bot.cpu_percent()
        while time.monotonic() < end:
            samples.append((bot.memory_info().rss / 1e6, bot.num_threads(), bot.num_fds()))
            await asyncio.sleep(0.5)
        figures = *map(median, zip(*samples, strict=True)), bot.cpu_percent()
        for name, figure in zip(medians, figures, strict=True):
            medians[name].append(round(figure))
    return medians


def growth(medians):
    for name, (_, early, _, late) in medians.items():
        factor, more = _MOST_GROWTH[name]
        if late > early * factor + more:
            yield f"growing: from {early} to {late} {name}"
