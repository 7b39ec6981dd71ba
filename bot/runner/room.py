"""What one contained process may touch. Everything else on the machine is out of reach."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Room:
    folder: Path
    """Its working directory. Writable."""
    home: Path
    """Its own HOME. Writable, and kept between runs."""
    writable: tuple[Path, ...] = ()
    readable: tuple[Path, ...] = ()
    """Read-only, even inside something writable."""
    hidden: tuple[Path, ...] = ()
    """Folders inside the others that it must see as empty."""
    env: Mapping[str, str] = field(default_factory=dict)
    """Added to a PATH of the user's toolchains, HOME, TMPDIR and the locale. Nothing else is set."""
    hosts: tuple[str, ...] | None = None
    """The only hosts it may reach, each as HOST or HOST:PORT. None leaves the network open."""
