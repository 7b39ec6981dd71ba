"""The runs that a matrix stands for, those most like this machine first."""

import re
import sys
from itertools import islice, product
from typing import Any

from bot.checks.discovery.documents import many, table
from bot.checks.discovery.expressions import UNKNOWN, Complete, Contexts, structured

MOST_RUNS = 256
"""GitHub's own limit."""

THIS_SYSTEM = "macOS" if sys.platform == "darwin" else "Linux"

_SYSTEMS = {
    "Windows": r"windows|\bwin(32|64)?\b",
    "macOS": "macos|osx|darwin",
    "Linux": "ubuntu|linux",
}
_THIS_PYTHON = re.compile(rf"(?<![\d.]){sys.version_info[0]}\.?{sys.version_info[1]}(?!\d)")
_UNUSUAL = re.compile(r"nightly|beta|pypy|-dev\b|experimental': 'true")


def system_of(labels: str) -> str:
    """A runner that does not say is taken to be like this one."""
    found = (name for name, words in _SYSTEMS.items() if re.search(words, labels.lower()))
    return next(found, THIS_SYSTEM)


def runs(written: Any, contexts: Contexts) -> list[dict[str, Any]]:
    matrix = structured(written, contexts)
    if matrix is UNKNOWN:
        return [{}]
    axes = {name: structured(values, contexts) for name, values in table(matrix).items()}
    include, exclude = (many(axes.pop(key, None)) for key in ("include", "exclude"))
    choices = [v if isinstance(v, list) else [UNKNOWN] for v in axes.values()]
    combined = islice(product(*choices), MOST_RUNS) if axes else ()
    original = [
        run
        for run in (Complete(zip(axes, values, strict=True)) for values in combined)
        if not any(_agrees(run, table(entry)) for entry in exclude[:MOST_RUNS] if table(entry))
    ]
    added: list[dict[str, Any]] = []
    for entry in include[:MOST_RUNS]:
        on_axes = {name: value for name, value in table(entry).items() if name in axes}
        matching = [run for run in original if _agrees(run, on_axes)]
        for run in matching:
            run.update(table(entry))
        if not matching:
            added.append({} if entry is UNKNOWN else Complete(table(entry)))
    return sorted([*original, *added], key=_unlikeness) or [Complete()]


def _agrees(run: dict[str, Any], entry: dict[str, Any]) -> bool:
    return all(run.get(name) == value for name, value in entry.items())


def _unlikeness(run: dict[str, Any]) -> tuple[bool, bool]:
    return bool(_UNUSUAL.search(str(run))), not _THIS_PYTHON.search(str(run))
