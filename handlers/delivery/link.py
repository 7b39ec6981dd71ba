"""One surface with its inbox and outbox, kept running whatever the others do."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from bot.journal import disk
from bot.journal.database import Journal
from bot.secrets import mask
from handlers.commands.registry import Services
from handlers.delivery.access import Access
from handlers.delivery.catch_up import CatchUp
from handlers.delivery.intake import Intake
from handlers.delivery.outbox import Outbox
from handlers.delivery.sender import Sender
from handlers.delivery.surface import Impossible, Inbound, NotStored, Surface
from handlers.delivery.troubles import Troubles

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
        self._connection = "connecting"
        self._desk_changed, self._state_changed = desk_changed, state_changed
        self._troubles = troubles = Troubles(state_changed)
        self._cannot_answer = f"Could not answer in {surface.name.capitalize()}"
        outbox = Outbox(journal)
        self._intake = Intake(surface, journal, access, services, self._handled)
        channels = [c for one in access.lookouts for c in one.project.channels(surface.name)]
        self.sender = Sender(
            surface, outbox, channels, lambda posted: self._catch_up.on(posted), troubles
        )
        self._catch_up = CatchUp(
            surface, self._intake, outbox, services.findings, self.sender.wake, channels, troubles
        )

    @property
    def state(self) -> str:
        is_off = self._connection.startswith("off")
        troubles = "" if is_off else " ".join(self._troubles.sentences())
        return mask(f"{self._connection}. {troubles}" if troubles else self._connection)

    async def receive(self, inbound: Inbound) -> None:
        try:
            await self._intake.receive(inbound)
        except Exception as error:
            self._catch_up.on()  # The platform may not send it again.
            if not disk.is_full(error):
                raise
            self._troubles.note(self._cannot_answer, error)
            raise NotStored(str(error)) from None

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
            answering = persistently(self._cannot_answer, self._intake.run, troubles=self._troubles)
            workers = [
                group.create_task(answering),
                group.create_task(self._catch_up.run()),
                group.create_task(persistently(f"Could not send to {name}", self.sender.run)),
            ]
            try:
                await persistently(f"{name}: not connected", self._stay_connected, Impossible)
            except Impossible as rejection:
                log.error("%s is off: %s", name, rejection)
                self._become(f"off. {rejection}")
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
        self._connection = state
        self._state_changed()

    def _handled(self, changed: bool) -> None:
        self._troubles.clear(self._cannot_answer)
        self.sender.wake()
        if changed:
            self._desk_changed()


async def persistently(
    failure: str,
    work: Callable[[], Awaitable[None]],
    *final: type[Exception],
    troubles: Troubles | None = None,
) -> None:
    """Starts the work again after each error but the final ones, waiting longer each time."""
    troubles, wait = troubles or Troubles(), 1
    while True:
        began = time.monotonic()
        try:
            return await work()
        except final:
            raise
        except Exception as error:
            if time.monotonic() - began > _LONGEST_WAIT_SECONDS:
                troubles.clear(failure)
                wait = 1
            troubles.note(failure, error)
        await asyncio.sleep(wait)
        wait = min(wait * 2, _LONGEST_WAIT_SECONDS)
