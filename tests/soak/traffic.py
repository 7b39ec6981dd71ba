"""Keeps the people's stories going side by side, and lets them come to an end."""

import asyncio
from random import Random

from tests.soak.stage import Stuck

_BREAK_SECONDS = 2


class Traffic:
    def __init__(self, people, seed):
        self._people, self._seed = people, seed
        self._flowing = asyncio.Event()
        self._under_way = 0

    def begin(self, group):
        people = self._people
        stories = people.ask_something, people.review, people.work, people.work, people.approve
        return [
            group.create_task(self._repeat(story, Random(f"{self._seed} {number}")))
            for number, story in enumerate(stories)
        ]

    def flow(self):
        self._flowing.set()

    async def rest(self):
        self._flowing.clear()
        try:
            await self._people.stage.until(lambda: not self._under_way, "the end of a story")
        except Stuck as stuck:
            waiting = "; ".join(self._people.waiting)
            raise Stuck(f"{stuck}, which waits for {waiting}") from None

    async def _repeat(self, story, dice):
        while await self._flowing.wait():
            self._under_way += 1
            await story(dice)
            self._under_way -= 1
            await asyncio.sleep(dice.uniform(0, _BREAK_SECONDS))
