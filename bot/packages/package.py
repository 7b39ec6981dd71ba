"""One locked version of one package."""

from dataclasses import dataclass
from typing import Literal

Ecosystem = Literal["PyPI", "npm", "crates.io", "Go"]
"""As OSV spells them."""


@dataclass(frozen=True, order=True)
class Package:
    file: str
    ecosystem: Ecosystem
    name: str
    """Normalised for PyPI. For an npm alias, the real name."""
    version: str
    """Without Go's v."""
    source: str = ""
    """What the file says of where it came from: a registry's address or a download's."""


@dataclass(frozen=True)
class Unreadable:
    file: str
    reason: str


@dataclass(frozen=True)
class Inventory:
    packages: tuple[Package, ...]
    files: tuple[str, ...]
    """Those that were read, even if they lock nothing."""
    unreadable: tuple[Unreadable, ...]
