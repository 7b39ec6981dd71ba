"""Makes one surface show what the outbox holds, at the platform's pace."""

import asyncio
import logging
import time
from asyncio import to_thread
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from handlers.delivery.outbox import Letter, Outbox
from handlers.delivery.surface import Busy, Impossible, Refused, Surface
from handlers.delivery.troubles import Troubles, cause_of, wait_after

log = logging.getLogger(__name__)

MOST_TRIES_FOR_A_REPLY = 12


class Sender:
    def __init__(
        self,
        surface: Surface,
        outbox: Outbox,
        channels: Sequence[str],
        posted: Callable[[Letter], None],
        troubles: Troubles,
    ) -> None:
        """`posted` hears of each new message of a finding, a task, a proposal or a race."""
        self._surface = surface
        self._outbox = outbox
        self._channels = channels
        self._posted = posted
        self._troubles = troubles
        self._cue = asyncio.Event()
        self._failures: Counter[int] = Counter()
        self._last_complaint = ""

    def wake(self) -> None:
        self._cue.set()

    async def run(self) -> None:
        cues: dict[str, asyncio.Event] = {}
        async with asyncio.TaskGroup() as lanes:
            while True:
                self._cue.clear()
                busy = await to_thread(self._outbox.busy_lanes, self._surface.name, self._channels)
                for lane in busy:
                    if lane not in cues:
                        cues[lane] = asyncio.Event()
                        lanes.create_task(self._work(lane, cues[lane]))
                    cues[lane].set()
                await self._cue.wait()

    async def _work(self, lane: str, cue: asyncio.Event) -> None:
        retry_at: dict[int, float] = {}
        while True:
            cue.clear()
            now = time.monotonic()
            retry_at = {letter: at for letter, at in retry_at.items() if at > now}
            letter = await to_thread(self._outbox.next_in, self._surface.name, lane, retry_at)
            if letter is None:
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(retry_at.values()) - now if retry_at else None):
                        await cue.wait()
                continue
            try:
                lasting = await self._deliver(letter)
                self._failures.pop(letter.id, None)
                if self._troubles.clear(self._failure_in(letter)):
                    retry_at.clear()  # What was mended for one is likely mended for all.
                pause = self._surface.pace if lasting else 0
            except Busy as limit:
                pause = limit.retry_after
            except Exception as error:
                retry_at[letter.id] = time.monotonic() + await self._failed(letter, error)
                pause = self._surface.pace
            await asyncio.sleep(pause)

    async def _deliver(self, letter: Letter) -> bool:
        """Each step is saved before the next, so a crash repeats none. False if ephemeral."""
        to, card = letter.to, letter.card
        if letter.message is None:
            letter = await self._saved(await self._post_once(letter))
        message = letter.message or ""
        if message and letter.shown != card:
            await self._saved(replace(letter, shown=None))
            await self._surface.edit(to, message, card, letter.key)
            await self._saved(replace(letter, shown=card))
        if letter.tried_at:
            await self._surface.complete(to, message, card)
            if letter.finding or letter.task or letter.proposal or letter.race:
                self._posted(letter)
        await to_thread(self._outbox.finish, letter, True)
        return bool(message)

    async def _post_once(self, letter: Letter) -> Letter:
        if letter.tried_at:
            found = await self._surface.find(letter.to, letter.key, letter.tried_at)
            if found is not None:
                return replace(letter, message=found)
        tried = replace(letter, shown=letter.card, tried_at=letter.tried_at or time.time())
        await self._saved(tried)
        try:
            message = await self._surface.post(letter.to, letter.card, letter.key)
        except (Busy, Refused):
            await self._saved(letter)
            raise
        return replace(tried, message=message)

    async def _saved(self, letter: Letter) -> Letter:
        await to_thread(self._outbox.save_progress, letter)
        return letter

    async def _failed(self, letter: Letter, error: Exception) -> float:
        """Returns how long to leave it."""
        self._failures[letter.id] += 1
        tries, failure = self._failures[letter.id], self._failure_in(letter)
        hopeless = isinstance(error, Impossible)
        if not (hopeless or (letter.reply and tries >= MOST_TRIES_FOR_A_REPLY)):
            self._troubles.note(failure, error)
            return wait_after(tries)
        del self._failures[letter.id]
        # Its thread may be gone, and it may be an agent's question or a task's result.
        in_thread = letter.to.thread and not letter.reply
        if in_thread and await to_thread(self._outbox.take_out_of_thread, letter):
            return 0
        await to_thread(self._outbox.finish, letter, False)
        if letter.to.user:  # Nothing else may ever be sent to this person, to show it is over.
            self._troubles.clear(failure)
        complaint = f"{failure}: {cause_of(error)}. Gave up on that message."
        if complaint != self._last_complaint:
            log.warning("%s", complaint)
        self._last_complaint = complaint
        return 0

    def _failure_in(self, letter: Letter) -> str:
        return f"Could not send to {self._surface.name} {letter.to.user or letter.to.channel}"
