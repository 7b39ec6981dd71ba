"""Deals with one surface's inbox. Decisions are recorded in order; views run side by side."""

import asyncio
import logging
from asyncio import to_thread
from collections.abc import Callable
from dataclasses import dataclass, replace

from bot.errors import LanddeskError
from bot.journal import disk
from bot.journal.database import Journal
from bot.judge.verdicts import REACTION
from bot.tasks.parked import Parked
from bot.tasks.races import Races
from handlers.cards.card import Card, sentence
from handlers.commands import confirming, registry
from handlers.commands.caller import NoSuchName, NotAllowed
from handlers.commands.declaration import Role
from handlers.commands.naming import NoSuchWork
from handlers.commands.registry import Services
from handlers.delivery import reactions
from handlers.delivery.access import Access, privately
from handlers.delivery.flood import Floodgate
from handlers.delivery.inbox import Inbox
from handlers.delivery.meaning import PlainWords, Request, Thread, request_in
from handlers.delivery.outbox import Outbox, reply_key
from handlers.delivery.surface import Address, Identity, Impossible, Inbound, Surface
from handlers.delivery.talks import Talks

log = logging.getLogger(__name__)

_VIEWS_AT_ONCE = 6
_REACTIONS = ("reaction", "unreaction")


@dataclass(frozen=True)
class _Reply:
    key: str
    to: Address
    card: Card


class Intake:
    def __init__(
        self,
        surface: Surface,
        journal: Journal,
        access: Access,
        services: Services,
        handled: Callable[[bool], None],
    ) -> None:
        """`handled` is told after each event whether it may have changed the desk."""
        self._surface = surface
        self._journal = journal
        self._access = access
        self._services = services
        self._handled = handled
        self._inbox, self._outbox = Inbox(journal), Outbox(journal)
        self._floodgate = Floodgate(self._inbox, self._outbox)
        self._talks = Talks(surface, services)
        self._cue = asyncio.Event()
        self._storing = asyncio.Lock()
        self._views = asyncio.Semaphore(_VIEWS_AT_ONCE)
        self.in_order = asyncio.Lock()

    async def receive(self, inbound: Inbound) -> None:
        async with self._storing:
            refused = await to_thread(self._keep_if_ours, inbound)
        if refused:
            self._handled(False)
        else:
            self._cue.set()

    async def run(self) -> None:
        latest = 0
        async with asyncio.TaskGroup() as views:
            while True:
                self._cue.clear()
                waiting = await to_thread(self._inbox.waiting, self._surface.name, latest)
                latest = max(waiting, default=latest)
                for inbound in waiting.values():
                    async with self.in_order:
                        await self._handle(inbound, views)
                await self._cue.wait()

    async def react(self, inbound: Inbound, finding: int) -> None:
        """The caller holds `in_order`."""
        identity = await self._identify(inbound)
        reply = await to_thread(self._reaction, inbound, identity, finding) if identity else None
        await self._finish(inbound, reply, changed=True)

    async def may_pick(self, reaction: Inbound) -> bool:
        """Whether it names an entrant of an open race, and comes from a member."""
        thread = await to_thread(self._thread_of, reaction)
        race = thread.race if reaction.text in thread.reactions else None
        if not race or race.ending or not (identity := await self._identify(reaction)):
            return False
        caller, _ = self._access.admit(reaction, identity, REACTION)
        ours = await to_thread(lambda: caller.projects.get(race.contest.project))
        return any(s.role >= Role.MEMBER for s in caller.seats if s.lookout.project is ours)

    async def _handle(self, inbound: Inbound, views: asyncio.TaskGroup) -> None:
        thread = await to_thread(self._thread_of, inbound)
        if thread.finding and inbound.kind in _REACTIONS:
            return await self.react(inbound, thread.finding)
        if not (identity := await self._identify(inbound)):
            return await self._finish(inbound, None)
        try:
            request = request_in(inbound, thread)
        except LanddeskError as error:
            _, to = self._access.admit(inbound, identity, "")
            return await self._finish(inbound, _Reply(inbound.key, to, sentence(str(error))))
        if isinstance(request, PlainWords) and request.otherwise:
            caller, _ = self._access.admit(inbound, identity, "")
            request = request if self._talks.are_open_to(caller) else request.otherwise
        if request is None:
            return await self._finish(inbound, None)
        if isinstance(request, Request) and await to_thread(self._must_keep_order, request):
            request = await self._carry_out(inbound, identity, request)
        if request:
            views.create_task(self._aside(inbound, identity, request, thread))
        return None

    def _must_keep_order(self, request: Request) -> bool:
        if request.command is confirming.confirm:
            return not confirming.takes_long(self._journal, request.arguments)
        return request.command.records

    async def _aside(
        self, inbound: Inbound, identity: Identity, asked: Request | PlainWords, thread: Thread
    ) -> None:
        if isinstance(asked, Request):
            async with self._views:
                if not (plain := await self._carry_out(inbound, identity, asked)):
                    return
            asked = plain
        caller, to = self._access.admit(inbound, identity, "command")
        outcome = await self._talks.answer(inbound, caller, to, thread.subject, asked.problem)

        def store() -> None:
            with self._journal.transaction():
                self._store(inbound, _Reply(inbound.key, to, outcome.kept_in(self._journal)))

        await to_thread(store)
        self._handled(bool(outcome.verdicts))

    async def _carry_out(
        self, inbound: Inbound, identity: Identity, request: Request
    ) -> PlainWords | None:
        """Returns what is still to be answered."""
        reply = await to_thread(self._answer, inbound, identity, request)
        if isinstance(reply, PlainWords):
            return reply
        await self._finish(inbound, reply, changed=request.command.role > 0)
        return None

    async def _finish(self, inbound: Inbound, reply: _Reply | None, changed: bool = False) -> None:
        await to_thread(self._store, inbound, reply)
        self._handled(changed)

    def _store(self, inbound: Inbound, reply: _Reply | None) -> None:
        with self._journal.transaction():
            if reply:
                key = reply_key(inbound.surface, reply.key)
                self._outbox.put(key, reply.to, reply.card, reply=True)
            self._inbox.done(inbound)

    async def _identify(self, inbound: Inbound) -> Identity | None:
        """None for a bot, or somebody who has left. Other failures leave the event waiting."""
        groups = self._access.listed_on(inbound.surface) - {inbound.user}
        try:
            identity = await self._surface.identify(inbound.user, groups)
        except Impossible:
            return None
        return None if identity.bot else identity

    def _keep_if_ours(self, inbound: Inbound) -> bool:
        """True if it was refused as part of a flood."""
        if inbound.kind in _REACTIONS:
            if inbound.text in self._thread_of(inbound).reactions:
                self._inbox.add(inbound)
            return False
        if inbound.kind != "message" or inbound.mentioned:
            ours = True
        elif (thread := self._thread_of(inbound)).task:
            ours = not inbound.mentions_others
        else:
            ours = inbound.direct or bool(thread.finding or thread.proposal or thread.race)
        return ours and not self._floodgate.admit(inbound)

    def _thread_of(self, inbound: Inbound) -> Thread:
        message = inbound.message if inbound.kind in _REACTIONS else inbound.thread
        if not (letter := self._outbox.subject_of(inbound.surface, inbound.channel, message)):
            return Thread()
        task = self._services.tasks.get(letter.task).name if letter.task else ""
        proposals = Parked(self._journal).numbered([letter.proposal]) if letter.proposal else []
        race = Races(self._services.tasks).get(letter.race) if letter.race else None
        return Thread(letter.finding, task, next(iter(proposals), None), race)

    def _answer(
        self, inbound: Inbound, identity: Identity, request: Request
    ) -> _Reply | PlainWords | None:
        caller, to = self._access.admit(inbound, identity, request.route)
        try:
            card = registry.run(request.command, request.arguments, caller, self._services).card
        except NotAllowed as refusal:
            key = _reaction_key(inbound) if inbound.kind == "reaction" else inbound.key
            denied = _Reply(key, privately(inbound), self._access.denial(refusal, inbound))
            return None if request.is_remark else denied
        except LanddeskError as error:
            if request.may_be_plain and isinstance(error, NoSuchName | NoSuchWork):
                return PlainWords(problem=str(error))
            card = sentence(str(error))
        except Exception as error:
            if disk.is_full(error):
                raise
            log.exception("%s failed", request.command.name)
            card = sentence(f"{request.command.name} failed on a fault in Landdesk. See its log.")
        return _Reply(inbound.key, to, card)

    def _reaction(self, inbound: Inbound, identity: Identity, finding: int) -> _Reply | None:
        caller, to = self._access.admit(inbound, identity, REACTION)
        caller = replace(caller, act=replace(caller.act, cause=None))
        key = _reaction_key(inbound)
        added = inbound.kind == "reaction"
        try:
            reactions.apply(self._services.findings, finding, inbound.text, added, caller)
        except NotAllowed as refusal:
            return _Reply(key, to, self._access.denial(refusal, inbound))
        except LanddeskError as error:
            return _Reply(key, to, sentence(str(error)))
        return None


def _reaction_key(inbound: Inbound) -> str:
    """Catching up finds the same reaction at every start; its owner is told only once."""
    return f"{inbound.user}:{inbound.channel}:{inbound.message}:{inbound.text}"
