"""Lends the user's login to a room for one turn, and keeps it fresh.

Nothing an agent could have written is ever copied back. A token that is about to expire is renewed
by the harness itself, in an empty room of its own, and only that room's file replaces the user's.
"""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.agents import home
from bot.agents.events import Json, parse
from bot.agents.job import Job
from bot.agents.logins import Login
from bot.agents.process import beside
from bot.agents.turn import Billing, Turn
from bot.errors import LanddeskError
from bot.runner.room import Room

LOOK_SECONDS = 5.0
RENEW_WITHIN_SECONDS = 600
"""Earlier than the harnesses do it, as the agent's copy cannot renew itself."""
RENEWAL_SECONDS = 60
_TOKEN_FIELD = re.compile(r"token$|key$|^access$|^refresh$", re.IGNORECASE)

Errand = Callable[[Job], Awaitable[object]]
"""Runs the harness on the job's prompt, with whatever login is in the job's home."""

_renewals: dict[Path, asyncio.Task[None]] = {}
"""A refresh token works once, so turns that run together share one renewal."""


@asynccontextmanager
async def lent(job: Job, login: Login, errand: Errand) -> AsyncIterator[Billing]:
    """Says who pays. A job that was given a key gets no login."""
    folder = job.turn.room.home
    await asyncio.to_thread(home.remove, folder, login.name)
    if job.key:
        yield "billed"
        return
    loan = _Loan(job, login, errand)
    try:
        billing = await loan.update()
        async with beside(loan.keep_fresh()):
            yield billing
    finally:
        home.remove(folder, login.name)


class _Loan:
    def __init__(self, job: Job, login: Login, errand: Errand) -> None:
        self._job, self._login, self._errand = job, login, errand
        self._given: Json = {}
        self._tried = 0.0

    async def keep_fresh(self) -> None:
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            with suppress(LanddeskError):
                await self.update()

    async def update(self) -> Billing:
        login = self._login
        saved = await asyncio.to_thread(login.read)
        expiry = login.expiry(saved)
        if expiry < time.time() + RENEW_WITHIN_SECONDS and expiry != self._tried:
            self._tried = expiry
            await self._renewed(saved)
            saved = await asyncio.to_thread(login.read)
        loan = login.loan(saved)
        if loan and loan != self._given:
            self._job.secrets.update(_tokens(loan))
            # Not in a thread, which could finish after the turn has taken the login back.
            home.put(self._job.turn.room.home, login.name, json.dumps(loan))
            self._given = loan
        return login.billing(saved)

    async def _renewed(self, saved: Json) -> None:
        """Stopping the turn leaves the renewal running: cut short, it would log the user out."""
        source = self._login.source()
        if source not in _renewals:
            _renewals[source] = asyncio.create_task(self._renew(saved))
            _renewals[source].add_done_callback(lambda _: _renewals.pop(source))
        renewal = _renewals[source]
        async with beside(self._job.interrupt.wait()) as interrupted:
            await asyncio.wait([renewal, interrupted], return_when=asyncio.FIRST_COMPLETED)
        if renewal.done():
            renewal.result()

    async def _renew(self, saved: Json) -> None:
        login, source = self._login, self._login.source().resolve()
        if login.read() != saved:
            return
        beside_home = self._job.turn.room.home.parent
        beside_home.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=beside_home, ignore_cleanup_errors=True) as scratch:
            job = self._alone_in(Path(scratch))
            expired = login.expired(saved)
            home.put(job.turn.room.home, login.name, json.dumps(expired))
            try:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._errand(job), RENEWAL_SECONDS)
            finally:
                renewed = parse(home.read(job.turn.room.home, login.name))
                is_new = set(_tokens(login.loan(renewed))) - set(_tokens(expired))
                # If the user's own harness has written meanwhile, its file is the one to keep.
                if is_new and login.read() == saved:
                    home.put(source.parent, source.name, json.dumps(renewed))

    def _alone_in(self, scratch: Path) -> Job:
        async def ignore(_: object) -> None:
            """It is no part of the task's conversation."""

        (scratch / "empty").mkdir()
        hosts = self._job.turn.room.hosts
        if hosts is not None:
            hosts = (*hosts, self._login.token_host)
        room = Room(scratch / "empty", scratch / "home", hosts=hosts)
        turn = Turn("Reply with OK, and use no tools.", "", "", room, 1)
        return replace(self._job, turn=turn, reporter=ignore, interrupt=asyncio.Event())


def _tokens(saved: Json) -> Iterator[str]:
    for name, value in saved.items():
        if isinstance(value, dict):
            yield from _tokens(value)
        elif value and isinstance(value, str) and _TOKEN_FIELD.search(name):
            yield value
