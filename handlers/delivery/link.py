"""One surface with its inbox and outbox, kept running whatever the others do."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from bot.errors import LanddeskError
from bot.journal.database import Journal
from bot.secrets import mask
from handlers.commands.registry import Services
from handlers.delivery.access import Access
from handlers.delivery.catch_up import CatchUp
from handlers.delivery.intake import Intake
from handlers.delivery.outbox import Outbox
from handlers.delivery.sender import Sender
from handlers.delivery.surface import Impossible, Inbound, Surface

log = logging.getLogger(__name__)

_LONGEST_WAIT_SECONDS = 60


class Link:
    def __init__(
        self,
        surface: Surface,
        journal: Journal,
        access: Access,
        services: Services,
        desk_changed: Callable[[], None],
        state_changed: Callable[[], None],
    ) -> None:
        self.surface = surface
        self.state = "connecting"
        self._desk_changed, self._state_changed = desk_changed, state_changed
        outbox = Outbox(journal)
        self._intake = Intake(surface, journal, access, services, self._handled)
        self._catch_up = CatchUp(
            surface, self._intake, outbox, services.findings, lambda: self._handled(False)
        )
        channels = [c for one in access.lookouts for c in one.project.channels(surface.name)]
        self.sender = Sender(surface, outbox, channels, self._catch_up.on)

    async def receive(self, inbound: Inbound) -> None:
        await self._intake.receive(inbound)

    def connected(self, surface: str) -> None:
        log.info("Connected to %s.", surface.capitalize())
        self._become("connected")
        self._catch_up.on()

    def lost(self) -> None:
        self._become("reconnecting")

    async def run(self) -> bool:
        """Ends when the person leaves (True) or the platform rejects the credentials (False)."""
        name = self.surface.name.capitalize()
        async with asyncio.TaskGroup() as group:
            workers = [
                group.create_task(persistently(f"{name}: {doing}", work))
                for doing, work in (
                    ("could not answer", self._intake.run),
                    ("could not catch up", self._catch_up.run),
                    ("could not send", self.sender.run),
                )
            ]
            try:
                await persistently(f"{name}: not connected", self._stay_connected, Impossible)
            except Impossible as rejection:
                log.error("%s is off: %s", name, rejection)
                self._become(mask(f"off. {rejection}"))
                return False
            finally:
                for worker in workers:
                    worker.cancel()
        return True

    async def _stay_connected(self) -> None:
        try:
            await self.surface.run(self)
        finally:
            self.lost()

    def _become(self, state: str) -> None:
        self.state = state
        self._state_changed()

    def _handled(self, changed: bool) -> None:
        self.sender.wake()
        if changed:
            self._desk_changed()


async def persistently(
    failure: str, work: Callable[[], Awaitable[None]], *final: type[Exception]
) -> None:
    """Starts the work again after each error but the final ones, waiting longer each time."""
    wait = 1.0
    while True:
        began = time.monotonic()
        try:
            return await work()
        except final:
            raise
        except Exception as raised:
            error: Exception = raised
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        if time.monotonic() - began > _LONGEST_WAIT_SECONDS:
            wait = 1
        foreseen = isinstance(error, LanddeskError | OSError)
        cause = str(error).rstrip(".") or repr(error)
        log.warning(
            "%s: %s. Trying again in %g s.", failure, cause, wait, exc_info=not foreseen and error
        )
        await asyncio.sleep(wait)
        wait = min(wait * 2, _LONGEST_WAIT_SECONDS)
