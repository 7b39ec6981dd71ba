"""Folders in the system's temporary one, named so that a later bot knows what a killed one left."""

import os
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir, mkdtemp

_prefix = "landdesk-"


def temporary_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix=_prefix)


def new_folder() -> Path:
    """The caller deletes it."""
    return Path(mkdtemp(prefix=_prefix))


def name_after(state: Path) -> None:
    """Only for the holder of the worker lock, since the next holder deletes what is so named."""
    global _prefix
    _prefix = f"{_family(state)}{os.urandom(2).hex()}"


def left_by_earlier_bots(state: Path) -> list[Path]:
    found = Path(gettempdir()).glob(f"{_family(state)}*")
    own = _prefix.startswith(_family(state))
    return [folder for folder in found if not (own and folder.name.startswith(_prefix))]


def _family(state: Path) -> str:
    # Short, since sockets go in these folders and their paths may have about 100 bytes.
    return f"landdesk-{sha256(os.fsencode(state.resolve())).hexdigest()[:10]}-"
