"""The terminal as a Surface. It cannot edit, so it prints what an edit changes."""

import asyncio
import signal
import sys
import uuid
from collections import deque
from collections.abc import Awaitable, Callable, Collection
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from pathlib import Path

from bot.config.settings import TERMINAL
from bot.errors import BadInput
from handlers.cards.card import Card, dim, sentence
from handlers.commands.parsing import check_length
from handlers.delivery.surface import Activity, Address, Identity, Inbound, Listener
from handlers.orchestrator.question import MOST_MESSAGES, Said
from handlers.terminal.keyboard import Suggest, piped_lines, typed_lines
from handlers.terminal.patience import explaining_a_long_wait
from handlers.terminal.text import render, wants_colour

Ask = Callable[[str], Awaitable[None]]
Tour = Callable[[Ask], Awaitable[None]]
"""Types commands before the person does."""

_GOODBYES = ("exit", "quit", "/exit", "/quit")


class TerminalSurface:
    name = TERMINAL
    pace = 0.0

    def __init__(self, user: str, history: Path, suggest: Suggest, tour: Tour | None) -> None:
        self._tour = tour
        self._user = user
        self._history = history
        self._suggest = suggest
        self._colour = wants_colour(sys.stdout)
        self._shown: dict[str, Card] = {}
        self._said: deque[Said] = deque(maxlen=MOST_MESSAGES)
        self._awaited = ""
        self._answered = asyncio.Event()

    async def run(self, listener: Listener) -> None:
        """Returns when the person leaves. With nothing at all to read, it only prints notices."""
        listener.connected(self.name)
        interactive = sys.stdin.isatty() and sys.stdout.isatty()
        if self._tour:
            await self._tour(partial(self._play, listener))
            if not interactive:
                return
        else:
            await self._ask(listener, "desk")
        if interactive:
            self._print(sentence(dim("Type help, or press Tab. Notices appear as they happen.")))
        lines = typed_lines(self._history, self._suggest) if interactive else piped_lines()
        heard = interactive
        async with aclosing(lines):
            async for typed in lines:
                heard = True
                if typed.strip().casefold() in _GOODBYES:
                    break
                if typed.strip():
                    await self._ask(listener, typed.strip())
        if not heard:
            await asyncio.Future()

    async def post(self, to: Address, card: Card, key: str) -> str:
        self._print(card)
        self._said.append(Said(key, "", "Landdesk", card.text, by_landdesk=True))
        if not to.token:
            self._shown[key] = card
        elif to.token == self._awaited:
            self._answered.set()
        return key

    async def edit(self, to: Address, message: str, card: Card, key: str) -> None:
        before = self._shown.get(key, Card())
        self._shown[key] = card
        changed = (
            line for line in card.lines if line not in before.lines and line.kind != "excerpt"
        )
        self._print(Card(f"↻ {card.title}", tuple(changed)))

    async def find(self, to: Address, key: str, since: float) -> str | None:
        return key if key in self._shown else None

    async def complete(self, to: Address, message: str, card: Card) -> None:
        """A card is printed whole, so nothing is left to add."""

    async def activity(self, channel: str, message: str) -> Activity:
        """Nobody can type here while the bot is down."""
        return Activity(frozenset(), ())

    async def conversation(self, inbound: Inbound) -> list[Said]:
        return list(self._said)

    async def identify(self, user: str, groups: Collection[str]) -> Identity:
        return Identity(user)

    async def _play(self, listener: Listener, command: str) -> None:
        print(f"land> {command}")
        await self._ask(listener, command)

    async def _ask(self, listener: Listener, typed: str) -> None:
        try:
            check_length(typed)
        except BadInput as error:
            return self._print(sentence(str(error)))
        key = self._awaited = uuid.uuid4().hex
        self._answered.clear()
        inbound = Inbound(self.name, key, "command", self._user, TERMINAL, typed, token=key)
        self._said.append(Said(key, self._user, self._user, typed))
        await listener.receive(replace(inbound, message=key, scripted=not sys.stdin.isatty()))
        with explaining_a_long_wait():
            await self._answered.wait()
        return None

    def _print(self, card: Card) -> None:
        try:
            print(render(card, self._colour), end="\n\n", flush=True)
        except BrokenPipeError:
            signal.raise_signal(signal.SIGTERM)  # Nobody is reading any more.
            raise
