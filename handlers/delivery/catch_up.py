"""Picks up the reactions and replies that people left while no socket was listening."""

import asyncio
from asyncio import to_thread
from collections import Counter
from collections.abc import Callable, Collection

from bot.judge.findings import Findings
from handlers.cards.card import NOT_REAL, REAL, sentence
from handlers.delivery import reactions
from handlers.delivery.intake import Intake
from handlers.delivery.outbox import Letter, Outbox
from handlers.delivery.surface import Activity, Busy, Impossible, Inbound, Refused, Surface
from handlers.delivery.troubles import Troubles, wait_after


class CatchUp:
    def __init__(
        self,
        surface: Surface,
        intake: Intake,
        outbox: Outbox,
        findings: Findings,
        send: Callable[[], None],
        channels: Collection[str],
        troubles: Troubles,
    ) -> None:
        self._surface = surface
        self._intake = intake
        self._outbox = outbox
        self._findings = findings
        self._send = send
        self._channels = channels
        self._troubles = troubles
        self._due: dict[int, Letter | None] = {}
        self._cue = asyncio.Event()
        self._failures: Counter[int] = Counter()
        self._retries: dict[int, asyncio.TimerHandle] = {}

    def on(self, letter: Letter | None = None) -> None:
        """One message, or with None, all that can still be answered."""
        self._due[letter.id if letter else 0] = letter
        self._cue.set()

    async def run(self) -> None:
        while await self._cue.wait():
            self._cue.clear()
            while self._due:
                id = next(iter(self._due))
                await self._attempt(id, self._due.pop(id))

    async def _attempt(self, id: int, letter: Letter | None) -> None:
        """One that fails waits by itself, so a deleted channel holds up no other."""
        place = f" {letter.to.channel}" if letter else ""
        failure = f"Could not catch up on {self._surface.name}{place}"
        if retry := self._retries.pop(id, None):
            retry.cancel()
        try:
            await self._look_at(letter)
        except Busy as limit:
            self.on(letter)
            await asyncio.sleep(limit.retry_after)
        except Exception as error:
            self._troubles.note(failure, error)
            self._failures[id] += 1
            wait = wait_after(self._failures[id])
            self._retries[id] = asyncio.get_running_loop().call_later(wait, self.on, letter)
        else:
            self._failures.pop(id, None)
            self._troubles.clear(failure)

    async def _look_at(self, letter: Letter | None) -> None:
        if letter is None:
            for posted in await to_thread(self._outbox.open_threads, self._surface.name):
                self.on(posted)
        elif letter.finding:
            # Events that arrive meanwhile are newer than what is read here, so they wait.
            async with self._intake.in_order:
                await self._compare(letter.finding)
        elif letter.to.channel and (activity := await self._read(letter)):
            await self._decide(letter, activity)

    async def _read(self, letter: Letter) -> Activity | None:
        """Takes in the replies. None for a message that was deleted, which withdraws nothing."""
        try:
            activity = await self._surface.activity(letter.to.channel, letter.message or "")
        except Impossible:
            return None
        except Refused:
            if letter.to.channel in self._channels or letter.to.user:
                raise
            return None  # The project has moved to another channel.
        for reply in activity.replies:
            await self._intake.receive(reply)
        return activity

    async def _decide(self, letter: Letter, activity: Activity) -> None:
        """Their order is lost, so where a proposal has both reactions, declining goes first."""
        present, message = activity.reactions, letter.message or ""
        found = [
            Inbound(
                *(self._surface.name, f"caught up:{message}:{user}:{emoji}", "reaction", user),
                channel=letter.to.channel,
                text=emoji,
                message=message,
            )
            for user, emoji in sorted(present, key=lambda pair: pair[1] == REAL)
        ]
        if letter.race:
            found = await self._unanimous(letter, found)
        for reaction in found:
            await self._intake.receive(reaction)

    async def _unanimous(self, letter: Letter, found: list[Inbound]) -> list[Inbound]:
        """Choosing between members who disagree would be the bot picking."""
        picks = [reaction for reaction in found if await self._intake.may_pick(reaction)]
        if len({reaction.text for reaction in picks}) < 2:
            return picks[:1]
        card = sentence(
            "Members reacted with different numbers while I was away, and I cannot tell who was"
            " first. Nothing is picked. Press a button, or say pick TASK."
        )
        await to_thread(self._outbox.put, f"{letter.key}:split", letter.to, card, under=letter.key)
        self._send()
        return []

    async def _compare(self, number: int) -> None:
        name = self._surface.name
        present: dict[tuple[str, str], Letter] = {}
        read, read_all = None, True
        for letter in await to_thread(self._outbox.about, number, deleted_too=True):
            if letter.to.surface != name or not letter.message:
                continue
            if activity := await self._read(letter):
                read = letter
                present |= {p: letter for p in activity.reactions if p[1] in (REAL, NOT_REAL)}
            else:
                read_all = False
        if read is None:
            return
        (finding,) = await to_thread(self._findings.numbered, [number])
        counted = reactions.standing(finding, name)
        changes = counted ^ present.keys() if read_all else present.keys() - counted
        for user, emoji in sorted(changes):
            holder = present.get((user, emoji), read)
            change = Inbound(
                *(name, "", "unreaction" if (user, emoji) in counted else "reaction", user),
                channel=holder.to.channel,
                text=emoji,
                message=holder.message or "",
            )
            await self._intake.react(change, number)
