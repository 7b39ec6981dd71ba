"""What the running bot says of itself, for `status` in any other process."""

import hashlib
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from bot.journal import lock
from bot.journal.database import Journal

_MARK = "running bot"
_ROOT = Path(__file__).parents[1]


@dataclass(frozen=True)
class Code:
    version: str
    fingerprint: str


@dataclass(frozen=True)
class Running:
    code: Code
    started_at: float = field(default_factory=time.time)
    connections: Mapping[str, str] = field(default_factory=dict)
    projects: tuple[int, ...] = ()
    lacks: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By project id and watch, why it cannot work. A shell may not have the bot's tokens."""


def installed() -> Code:
    """By content, since an install from git may keep the version and change the code."""
    from importlib.metadata import PackageNotFoundError, version

    digest = hashlib.sha256()
    try:
        for package in ("bot", "handlers"):
            for file in sorted((_ROOT / package).rglob("*.py")):
                digest.update(file.read_bytes())
        return Code(version("landdesk"), digest.hexdigest()[:8])
    except (OSError, PackageNotFoundError):
        return Code("unknown", "")  # An installer is at work.


def announce(journal: Journal, running: Running | None) -> None:
    """A shell that takes the lock for one intent passes None."""
    journal.set_mark(_MARK, running and asdict(running))


def running(journal: Journal) -> Running | None:
    stored = journal.mark(_MARK)
    if not stored or not lock.is_held(journal.file.parent):
        return None
    return Running(**stored | {"code": Code(**stored["code"])})


def newer_code(ran: Code, now: Code) -> str:
    """A sentence if the bot should be restarted."""
    if not now.fingerprint or now == ran:
        return ""
    if now.version == ran.version:
        return (
            "Landdesk's installed code has changed since the bot started. Restart it to use that."
        )
    which = f"Landdesk {now.version}"
    return f"{which} is installed, but the bot still runs {ran.version}. Restart it to use that."
