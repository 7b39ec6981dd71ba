"""Takes plain words to the orchestrator, a few at a time and apart from every command."""

import asyncio
import logging
from asyncio import to_thread

from handlers.cards.card import line
from handlers.commands.caller import Caller
from handlers.commands.declaration import Role
from handlers.commands.registry import Services
from handlers.delivery.surface import Address, Inbound, Surface
from handlers.orchestrator.nearest import nearest
from handlers.orchestrator.outcome import Outcome
from handlers.orchestrator.question import Question, Said

log = logging.getLogger(__name__)

_AT_ONCE = 4
_THREAD_SECONDS = 20


class Talks:
    def __init__(self, surface: Surface, services: Services) -> None:
        self._surface, self._services = surface, services
        self._turns = asyncio.Semaphore(_AT_ONCE)
        self._under_way: dict[str, asyncio.Task[Outcome]] = {}

    def are_open_to(self, caller: Caller) -> bool:
        is_member = any(seat.role >= Role.MEMBER for seat in caller.seats)
        return is_member and self._services.config.orchestrator.on

    async def answer(
        self, inbound: Inbound, caller: Caller, to: Address, subject: str, problem: str
    ) -> Outcome:
        if not self.are_open_to(caller):
            why = (
                " Only members are answered in plain words." * self._services.config.orchestrator.on
            )
            said = line((problem or "That is not a command.") + why)
            return Outcome([said, *await to_thread(nearest, inbound.text)])
        # The inbox starts over when any event fails. What is being paid for is not asked again.
        if inbound.key not in self._under_way:
            asking = self._ask(inbound, caller, to, subject)
            self._under_way[inbound.key] = asyncio.create_task(asking)
        outcome = await asyncio.shield(self._under_way[inbound.key])
        del self._under_way[inbound.key]
        return outcome

    async def _ask(self, inbound: Inbound, caller: Caller, to: Address, subject: str) -> Outcome:
        async with self._turns:
            thread = await self._thread(inbound)
            question = Question(inbound.text, caller, bool(to.user), thread, subject)
            return await to_thread(self._converse, question)

    def _converse(self, question: Question) -> Outcome:
        from handlers.orchestrator.conversation import converse  # It loads the model's library.

        return converse(question, self._services)

    async def _thread(self, inbound: Inbound) -> list[Said] | None:
        try:
            async with asyncio.timeout(_THREAD_SECONDS):
                thread = await self._surface.conversation(inbound)
        except Exception as error:
            log.warning("Could not read a thread in %s: %r", inbound.channel, error)
            return None
        return [said for said in thread if said.text and said.message != inbound.message]
