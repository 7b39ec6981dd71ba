"""What Slack, Discord and the terminal each provide, and what they report."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

from bot.errors import LanddeskError
from handlers.cards.card import Card
from handlers.orchestrator.question import Said

_CLOCK_SKEW_SECONDS = 60
_ALWAYS_SEARCHED = 100


@dataclass(frozen=True)
class Inbound:
    """Something a person did. Surfaces leave out whatever a bot did."""

    surface: str
    key: str
    """The same when the platform delivers this again, or catching up finds it again."""
    kind: Literal["command", "button", "message", "reaction", "unreaction", "home"]
    user: str
    channel: str = ""
    """For something in a thread, the channel that holds the thread."""
    text: str = ""
    """As typed, without the platform's escapes or the bot's mention. For a button, its command.
    For a reaction, REAL, NOT_REAL or one of NUMBERS. For a native slash command, its name."""
    options: Mapping[str, str | bool] = field(default_factory=dict)
    """A native slash command's arguments."""
    message: str = ""
    """The message that was written, reacted to, or that holds the button."""
    thread: str = ""
    """The message whose thread this is in, or that it directly replies to."""
    direct: bool = False
    """Only this person and the bot see the place: a direct message, or Slack's App Home."""
    mentioned: bool = False
    mentions_others: bool = False
    token: str = ""
    """What the surface needs to answer a command or button privately."""
    scripted: bool = False
    """It came from a pipe, so a program may have written it."""
    written_at: float | None = None
    """Set on a message found by catching up."""


@dataclass(frozen=True)
class Address:
    surface: str
    channel: str = ""
    thread: str = ""
    """Answer in this message's thread."""
    user: str = ""
    """Only this person may see it."""
    token: str = ""
    home: bool = False
    """The user's App Home."""


@dataclass(frozen=True)
class Identity:
    name: str
    bot: bool = False
    groups: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Activity:
    """What people have left on one of the bot's messages."""

    reactions: frozenset[tuple[str, str]]
    """Pairs of a user, and REAL, NOT_REAL or one of NUMBERS."""
    replies: tuple[Inbound, ...]


class Busy(LanddeskError):
    """Rate limited. Nothing was sent."""

    def __init__(self, retry_after: float) -> None:
        super().__init__(f"rate limited for {retry_after:g} s")
        self.retry_after = retry_after


class Refused(LanddeskError):
    """Nothing was sent, but it may work later or once somebody follows the message's advice."""


class Impossible(LanddeskError):
    """Nothing was sent, and trying again cannot help: the message is deleted, for example."""


class NotStored(LanddeskError):
    """The disk is full, and the log has said so."""


class Listener(Protocol):
    async def receive(self, inbound: Inbound) -> None:
        """Returns once the event is stored. Acknowledge after that, and not if it raises."""

    def connected(self, surface: str) -> None:
        """Called after every connection that may have missed events, the first included."""

    def lost(self) -> None:
        """The socket is down, and the surface is trying to reopen it."""


class Surface(Protocol):
    """A send that raises anything but Busy, Refused or Impossible may or may not have arrived."""

    name: str
    pace: float
    """Seconds between messages in one channel."""

    async def run(self, listener: Listener) -> None:
        """Stays connected until cancelled, reopening dropped and silent sockets.

        Raises Impossible, naming the fix, when the platform rejects the credentials. After any
        other error it may be called again.
        """

    async def post(self, to: Address, card: Card, key: str) -> str:
        """Returns the message's id, or "" for one that cannot be edited."""

    async def edit(self, to: Address, message: str, card: Card, key: str) -> None: ...

    async def find(self, to: Address, key: str, since: float) -> str | None:
        """The message posted under this key since that time, if there is one."""

    async def complete(self, to: Address, message: str, card: Card) -> None:
        """Adds what needs further calls after a post: reactions, a thread, a file. Repeatable."""

    async def activity(self, channel: str, message: str) -> Activity: ...

    async def conversation(self, inbound: Inbound) -> list[Said]:
        """Its thread, or the latest of a direct conversation. Oldest first, bots included."""

    async def identify(self, user: str, groups: Collection[str]) -> Identity:
        """The person, and which of these ids name a group or role that they are in."""


def is_far_enough(searched: int, reached: float, since: float) -> bool:
    """Whether `find` may stop. The latest messages count whatever their time: clocks go wrong."""
    return searched >= _ALWAYS_SEARCHED and reached < since - _CLOCK_SKEW_SECONDS
