"""Blocking work that runs once after any number of cues, never twice at a time."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

_REST_PER_SECOND_OF_WORK = 9
_LONGEST_REST_SECONDS = 1


class Chore:
    def __init__(
        self, work: Callable[[], object], then: Callable[[object], None], rests: bool = False
    ) -> None:
        """One that `rests` leaves most of the interpreter to replies, however often it is cued."""
        self._work, self._then, self._rests = work, then, rests
        self._cued = asyncio.Event()
        self.done_once = asyncio.Event()

    def cue(self) -> None:
        self._cued.set()

    async def on_schedule(self) -> None:
        self.cue()

    async def run(self, every: float | None = None) -> None:
        """`every` is in seconds of the loop's own clock, which nobody can set back."""
        while True:
            self._cued.clear()
            result, seconds = await asyncio.to_thread(self._timed)
            self._then(result)
            self.done_once.set()
            rest = min(seconds * _REST_PER_SECOND_OF_WORK, _LONGEST_REST_SECONDS) * self._rests
            await asyncio.sleep(rest)
            with suppress(TimeoutError):
                async with asyncio.timeout(every and every - rest):
                    await self._cued.wait()

    def _timed(self) -> tuple[object, float]:
        began = time.thread_time()
        return self._work(), time.thread_time() - began
