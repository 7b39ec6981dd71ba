"""What init and doctor ask of a chat platform."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import Protocol, TypeVar

from aiohttp import ClientConnectorError, ClientError

from handlers.cards.card import Card
from handlers.delivery.surface import Busy, Refused
from handlers.onboarding.results import Result, Unanswered

T = TypeVar("T")

_REQUEST_SECONDS = 30
_LONGEST_WAIT_SECONDS = 60


@dataclass(frozen=True)
class Named:
    """A channel, a person, a group or a role."""

    id: str
    label: str
    names: tuple[str, ...]
    """What somebody may call it."""


class App(Protocol):
    """Every method blocks, and raises only LanddeskError."""

    name: str

    def verify(self, name: str, token: str) -> str:
        """Says whose the token is, and goes by it from then on."""

    def instructions(self, name: str) -> str:
        """Where to get that token."""

    def invitation(self) -> str:
        """How to let the bot into a channel."""

    def settings(self) -> Iterator[Result]:
        """Whether the app is set up as the bot needs."""

    def channels(self) -> list[Named]:
        """Those that the bot is in."""

    def try_channel(self, channel: str) -> str:
        """Its name, if the bot can do its work there."""

    def people(self, typed: str, channel: str) -> list[Named]:
        """At least those whose id is this, or whose name starts so. Never a bot."""

    def post(self, channel: str, card: Card) -> None: ...


def app_for(platform: str) -> App:
    if platform == "slack":
        from handlers.onboarding.apps.slack import SlackApp

        return SlackApp()
    from handlers.onboarding.apps.discord import DiscordApp

    return DiscordApp()


def answer_of(platform: str, ask: Callable[[], Awaitable[T]]) -> T:
    """Waits out one rate limit. No answer is kept apart from a refusal."""

    async def patiently() -> T:
        try:
            return await asyncio.wait_for(ask(), _REQUEST_SECONDS)
        except Busy as limit:
            if limit.retry_after > _LONGEST_WAIT_SECONDS:
                raise
            await asyncio.sleep(limit.retry_after)
            return await asyncio.wait_for(ask(), _REQUEST_SECONDS)

    try:
        return asyncio.run(patiently())
    except Refused as refusal:
        if isinstance(refusal.__cause__, ClientConnectorError):
            raise Unanswered(str(refusal)) from None
        raise
    except (Busy, OSError, ClientError) as error:
        why = str(error).rstrip(".") or "it took too long"
        raise Unanswered(f"{platform.title()} did not answer: {why}. Try again.") from None
