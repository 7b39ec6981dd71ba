"""A move from one version of a dependency to a later one."""

from dataclasses import dataclass
from typing import Literal

from bot.packages.package import Ecosystem

SETTLED = 2
"""So many tries use a bump up. One that was kept, or broke a check, counts as all of them."""


@dataclass(frozen=True, order=True)
class Bump:
    """It is stored as JSON, so every field is a string."""

    file: str
    """The file that locks it."""
    ecosystem: Ecosystem
    name: str
    current: str
    wanted: str
    size: Literal["patch", "minor", "major"]
    """A 0.x minor counts as a major."""

    @property
    def identity(self) -> str:
        return f"{self.file} {self.name} {self.wanted}"

    def __str__(self) -> str:
        return f"{self.name} {self.current} → {self.wanted}"
