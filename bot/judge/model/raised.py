"""What the model is told about a change, and what comes of its reading."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from bot.judge.change import Unread
from bot.judge.questions import Question

Severity = Literal["low", "medium", "high"]


@dataclass(frozen=True)
class Raised:
    """It is stored as JSON, and may be posted: nothing in it holds a secret."""

    question: str
    path: str
    line: int
    lines: int
    """How many whole lines, from `line` on, the quote covers."""
    code_hash: str
    """Of the question and those lines without their layout."""
    excerpt: str
    reason: str
    severity: Severity
    probability: float


@dataclass(frozen=True)
class Dismissed:
    """A finding in this project that a person ruled not real."""

    question: str
    path: str
    excerpt: str
    why: str


@dataclass(frozen=True)
class Brief:
    request: str
    """What was asked for. It is outside text too."""
    questions: Sequence[Question]
    dismissed: Sequence[Dismissed] = ()
    """Newest first."""
    earlier: Sequence[Raised] = ()
    """Raised at an earlier commit of this work."""
    only: str = ""
    """If set, no other file is read."""


@dataclass(frozen=True)
class Judged:
    raised: Sequence[Raised] = ()
    """Confirmed by the second pass. There may be some even when the rest failed."""
    skipped: Sequence[Unread] = ()
    """Generated, vendored, lock and binary files."""
    unread: Sequence[Unread] = ()
    """What the reading's own ceiling left out."""
    failure: str = ""
    """A clause that says why it is not judged."""
    stops_all: bool = False
    """The failure is the service's or the day's budget's, and no fault of this change."""
