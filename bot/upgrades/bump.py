"""A move from one version of a dependency to a later one."""

from dataclasses import dataclass
from typing import Literal

from bot.packages.package import Ecosystem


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

    def __str__(self) -> str:
        return f"{self.name} {self.current} → {self.wanted}"
