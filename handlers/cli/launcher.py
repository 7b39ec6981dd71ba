"""Installed as the package `landdesk`, with `bot` and `handlers` inside it.

Many projects have packages by those two names. Ours must neither replace theirs nor lose to them.
"""

import os
import sys
from pathlib import Path


def main() -> int:
    theirs = {Path(entry).absolute() for entry in os.getenv("PYTHONPATH", "").split(os.pathsep)}
    sys.path.sort(key=lambda entry: Path(entry) in theirs)
    sys.path.insert(0, str(Path(__file__).parent))
    from handlers.cli import main

    return main.main()
