"""Watches the process table for whatever outlives the bot that started it."""

import asyncio
import ctypes
import os
import time
from contextlib import suppress

import psutil

GRACE_SECONDS = 30
"""To notice that the bot is gone, or for git to finish."""
_PR_SET_CHILD_SUBREAPER = 36


class Orphans:
    def __init__(self, stage):
        self._stage = stage
        self._since = {}

    async def watch(self):
        """Linux hands them to this process. Unlike its own children, they are in other sessions."""
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        while True:
            self._look()
            await asyncio.sleep(0.5)

    def are_gone(self):
        self._look()
        return not self._since

    def end_all(self):
        """For a soak that ends early."""
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                process.kill()

    def _look(self):
        alive = {}
        for child in psutil.Process().children():
            with suppress(psutil.Error, OSError):
                if os.getsid(child.pid) == os.getsid(0):
                    continue
                if not os.waitpid(child.pid, os.WNOHANG)[0]:
                    alive[child] = self._since.get(child, time.monotonic())
                    self._end_if_late(child, alive[child])
        self._since = alive

    def _end_if_late(self, child, since):
        if time.monotonic() - since > GRACE_SECONDS:
            self._stage.problems.append(f"orphaned: {' '.join(child.cmdline())[:200]}")
            child.kill()
