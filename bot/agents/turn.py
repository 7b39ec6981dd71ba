"""One turn of an agent: what it is given, what it reports on the way, and how it ends."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from bot.runner.room import Room

Billing = Literal["billed", "plan", "unknown"]
"""Money that an API key is charged, a subscription's list price, or no way to tell."""


@dataclass(frozen=True)
class Turn:
    prompt: str
    guidance: str
    """Standing instructions, the same in every turn."""
    memory: str
    """The last Remember of the turns before. Empty in the first."""
    room: Room
    dollars_left: float


@dataclass(frozen=True)
class Remember:
    """Whatever the adapter needs to resume, even after kill -9: a session id, totals so far."""

    memory: str


@dataclass(frozen=True)
class Doing:
    """One line, such as "Editing cart.py"."""

    text: str


@dataclass(frozen=True)
class Stumbled:
    """A tool call failed. The same call is always worded the same, as in its Doing.

    Where those words leave out an argument, a fingerprint follows: "Editing cart.py [3fa2c1]".
    """

    text: str


@dataclass(frozen=True)
class Said:
    text: str


@dataclass(frozen=True)
class Wrote:
    path: str
    """Relative to the room's folder."""


@dataclass(frozen=True)
class Spent:
    """An increment: the sum of these is the total. A correction may be negative."""

    model: str
    input_tokens: int
    """With cached ones."""
    output_tokens: int
    dollars: float | None
    """None when unpriced."""
    billing: Billing


Report = Remember | Doing | Stumbled | Said | Wrote | Spent
Reporter = Callable[[Report], Awaitable[None]]


@dataclass(frozen=True)
class Ending:
    kind: Literal["finished", "failed", "interrupted", "out-of-money", "plan-limit"]
    text: str
    """Its last message, or the cause."""
    resets_at: float | None = None
    """When a plan's limit lifts, if the harness said."""
