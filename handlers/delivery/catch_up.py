"""Picks up the reactions and replies that people left while no socket was listening."""

import asyncio
from asyncio import to_thread

from bot.judge.findings import Findings
from handlers.delivery import reactions
from handlers.delivery.intake import Intake
from handlers.delivery.outbox import Letter, Outbox
from handlers.delivery.surface import Busy, Impossible, Inbound, Surface


class CatchUp:
    def __init__(
        self, surface: Surface, intake: Intake, outbox: Outbox, findings: Findings
    ) -> None:
        self._surface = surface
        self._intake = intake
        self._outbox = outbox
        self._findings = findings
        self._due: asyncio.Queue[int | None] = asyncio.Queue()

    def on(self, finding: int | None = None) -> None:
        """One finding, or with None, all that were posted here."""
        self._due.put_nowait(finding)

    async def run(self) -> None:
        while True:
            finding = await self._due.get()
            try:
                if finding is None:
                    for posted in await to_thread(self._outbox.findings_posted, self._surface.name):
                        self.on(posted)
                else:
                    # Events that arrive meanwhile are newer than what is read here, so they wait.
                    async with self._intake.in_order:
                        await self._compare(finding)
            except Busy as limit:
                self.on(finding)
                await asyncio.sleep(limit.retry_after)
            except Exception:
                self.on(finding)
                raise

    async def _compare(self, number: int) -> None:
        name = self._surface.name
        present: dict[tuple[str, str], Letter] = {}
        read = None
        for letter in await to_thread(self._outbox.about, number):
            if letter.to.surface != name or not letter.message:
                continue
            try:
                activity = await self._surface.activity(letter.to.channel, letter.message)
            except Impossible:
                continue  # Deleting a message withdraws nothing.
            read = letter
            present |= dict.fromkeys(activity.reactions, letter)
            for reply in activity.replies:
                await self._intake.receive(reply)
        if read is None:
            return
        (finding,) = await to_thread(self._findings.numbered, [number])
        counted = reactions.standing(finding, name)
        for user, emoji in sorted(counted ^ present.keys()):
            holder = present.get((user, emoji), read)
            change = Inbound(
                *(name, "", "unreaction" if (user, emoji) in counted else "reaction", user),
                channel=holder.to.channel,
                text=emoji,
                message=holder.message or "",
            )
            await self._intake.react(change, number)
