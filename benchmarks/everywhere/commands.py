"""Every command on every surface, on a small project and on a large one."""

import re
from asyncio import to_thread
from collections import defaultdict
from statistics import median

from benchmarks.everywhere.report import percentile, table, target
from benchmarks.everywhere.script import CUES, ORDERS, VIEWS, Props
from benchmarks.everywhere.stage import staged

VIEW_RUNS, ORDER_RUNS, SHELL_RUNS = 20, 3, 1
CHATS = ("slack", "discord")


class Times:
    """In milliseconds."""

    def __init__(self, stage):
        self._stage, self._props = stage, Props(stage)
        self.replies, self.acknowledgements = defaultdict(list), defaultdict(list)

    async def take(self, names, surfaces, runs):
        """In rounds, so that a bad moment does not fall on one command alone."""
        for name, surface in [(name, surface) for name in names for surface in surfaces] * runs:
            words, cue = await to_thread(self._props.typed, name, surface), CUES[name]
            if surface == "shell":
                taken, said = await to_thread(self._stage.shell, *words.split())
                assert re.search(cue.in_shell or cue.answer, said), f"{words}: {said[:500]}"
                self.replies[name, surface].append(taken)
                continue
            await self._ask(name, surface, words, cue.answer)
            await self._stage.replies_sent()
            if surface == "slack":
                await self._ask("echo", "echo", words, words.split()[0])

    async def _ask(self, name, surface, words, expected):
        exchange = await getattr(self._stage, surface).ask(words, expected)
        self.replies[name, surface].append(exchange.answered)
        self.acknowledgements[surface].append(exchange.acknowledged)


async def small(source):
    return await _measure(source, "Small", branches=10, events=0, agents=0)


async def large(source):
    return await _measure(source, "Large", branches=500, events=1_000_000, agents=20)


async def _measure(source, size, branches, events, agents):
    async with staged(source, branches, events, max_agents=agents or 4) as stage:
        await stage.stream(agents)
        times = Times(stage)
        await times.take(VIEWS, CHATS, 1)
        first = {key: taken.pop() for key, taken in times.replies.items() if key[0] != "echo"}
        await times.take(VIEWS, CHATS, VIEW_RUNS)
        await times.take(VIEWS, ["shell"], SHELL_RUNS)
        await times.take(ORDERS, CHATS, ORDER_RUNS)
        await times.take(ORDERS, ["shell"], SHELL_RUNS)
        assert len(stage.tasks.in_states("working")) >= agents

    def row(name):
        chat = (percentile(times.replies[name, s], share) for s in CHATS for share in (50, 95))
        return name, first.get((name, "slack"), ""), *chat, median(times.replies[name, "shell"])

    head = "Command", "First", "Slack p50", "p95", "Discord p50", "p95", "Shell"
    title = f"{size}: {branches} branches, {events:,} events, {agents} agents streaming (ms)"
    table(title, head, map(row, (*VIEWS, *ORDERS)))
    return list(_targets(size, times))


def _targets(size, times):
    echo = percentile(times.acknowledgements["echo"], 99)
    for surface in CHATS:
        ours = percentile(times.acknowledgements[surface], 99)
        wanted = f"{size}, {surface.title()}: acknowledgement p99 within 20 ms of the echo's"
        yield target(wanted, f"{ours:.0f} ms against {echo:.0f}", ours <= echo + 20)
    echo = percentile(times.replies["echo", "echo"], 95)
    for surface in CHATS:
        views = {name: percentile(times.replies[name, surface], 95) for name in VIEWS}
        slow = [name for name in VIEWS if views[name] > echo + 100]
        named = ", ".join(f"{n} {views[n]:.0f}" for n in slow or [max(views, key=views.get)])
        wanted = f"{size}, {surface.title()}: every view's p95 within 100 ms of the echo's"
        yield target(wanted, f"{named} ms against {echo:.0f}", not slow)
