"""What one contained process may touch. Everything else on the machine is out of reach."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bot.errors import LanddeskError


class CannotStart(LanddeskError):
    """There is no sandbox, or no such program. The message says what to do."""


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
    """Added to PATH, HOME, TMPDIR, the locale and the user's toolchain and mirror settings."""
    hosts: tuple[str, ...] | None = None
    """The only hosts it may reach, each as HOST or HOST:PORT. None leaves the network open."""
    patrol: Callable[[], None] | None = None
    """Runs outside, in a thread: before the program, while it runs, and after it."""

    @property
    def own(self) -> tuple[Path, ...]:
        """Where it may write, and so where nothing can be trusted."""
        return (self.folder, self.home, *self.writable)
