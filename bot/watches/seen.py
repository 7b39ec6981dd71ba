"""What one look hands back. A look changes nothing itself."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

PARTLY = "partly unread"
"""One unreadable file can cause this for months, which must not hide an outage."""

Result = Literal["found something", "found nothing", "could not look"]


@dataclass(frozen=True, kw_only=True)
class Remedy:
    """What an agent would be asked to do about a sighting."""

    name: str = ""
    """Words to name a new task by."""
    title: str = ""
    """For its card, its commit and its pull request."""
    request: str
    evidence: str = ""
    task: int = 0
    """The task whose agent gets this, rather than a new one."""
    start: str = ""
    fixes: str = ""
    bring: tuple[str, ...] = ()
    bumps: tuple[tuple[str, ...], ...] = ()
    outside: bool = False
    gives_up: bool = True
    """False where each sighting is new work, not one more try at the same trouble."""


@dataclass(frozen=True, kw_only=True)
class Sighting:
    """People call it a finding, as they do the judge's."""

    key: str
    """It is acted on once."""
    thing: str
    """What it is about. A newer sighting of the same thing replaces it."""
    title: str
    details: tuple[str, ...] = ()
    excerpt: str = ""
    url: str = ""
    covers: tuple[str, ...] = ()
    """The advisories, comments or bumps in it."""
    remedy: Remedy | None = None


@dataclass(frozen=True, kw_only=True)
class Seen:
    sightings: tuple[Sighting, ...] = ()
    reason: str = ""
    cause: str = ""
    """Set when any part could not be looked at. `reason` then says why."""
    outcome: str = ""
    """The watch's own word for it, if it has one."""
    over: tuple[str, ...] = ()
    """Things that it saw to be no longer so."""
    ended: tuple[str, ...] = ()
    """Keys that are no longer so, though their thing may come back as one more attempt."""
    cursor: float | None = None

    @property
    def result(self) -> Result:
        if self.sightings:
            return "found something"
        return "could not look" if self.cause else "found nothing"


def digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(sorted(parts)).encode()).hexdigest()[:16]
