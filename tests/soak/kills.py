"""kill -9, at a random time or at a moment when the bot has done half of something."""

import asyncio
import os
import signal
import threading
from collections import Counter
from contextlib import suppress

from tests.fakes.chat import eventually

START_UP, RANDOM = "start-up", "a random time"
MOMENTS = (
    *(START_UP, RANDOM, "an acknowledgement", "a send"),
    *("a task's start", "an agent's turn", "publishing"),
)
_WAIT_SECONDS = 6
"""For a moment that has been hit before. After that, the kill counts as one at a random time."""


class Killer:
    def __init__(self, stage, dice):
        self._stage, self._dice = stage, dice
        self.hits = Counter()

    async def kill(self, moment):
        stage, share = self._stage, self._dice.random()
        if moment == START_UP:
            await self._catch_it_starting(share)
        else:
            await stage.up()
            if moment == RANDOM:
                await asyncio.sleep(share * 3)
            elif not await self._ambush(moment, share):
                moment = RANDOM
        self.hits[moment] += 1
        await stage.relaunch()

    async def _catch_it_starting(self, share):
        """Mostly once it has opened the journal, since loading Python changes nothing."""
        stage = self._stage

        def is_connected():
            return any(chat.connected for chat in stage.chats)

        if is_connected():
            await stage.relaunch(signal.SIGTERM)
        if share > 0.2:
            logged = stage.log.stat().st_size
            await stage.until(
                lambda: stage.log.stat().st_size > logged or is_connected(), "a start"
            )
        with suppress(TimeoutError):
            await eventually(is_connected, share / 2)

    async def _ambush(self, wanted, share):
        stage, hit = self._stage, threading.Event()
        # Preparing a task takes a while. The other moments are over once the server answers.
        at_once = wanted != "a task's start"

        def strike(moment):
            if moment == wanted and not hit.is_set():
                hit.set()
                if at_once:
                    os.kill(stage.process.pid, signal.SIGKILL)

        stage.moment = strike
        if self.hits[wanted]:
            with suppress(TimeoutError):
                await eventually(hit.is_set, _WAIT_SECONDS)
        else:
            await stage.until(hit.is_set, wanted)
        stage.moment = lambda _: None
        await asyncio.sleep(0 if at_once else share)
        return hit.is_set()
