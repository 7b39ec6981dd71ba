"""Reads a harness's JSON, which may be junk, and words what it says."""

import json
import re
import zlib
from typing import Any

from bot.agents.turn import Doing, Ending, Stumbled
from bot.wording import clipped

Json = dict[str, Any]

REFUSED = Ending("failed", "The model refused the request. Reword it, or try another model.")
OUT_OF_MONEY = Ending("out-of-money", "It has spent what it was allowed.")

_UNAUTHORISED = re.compile(
    r"\b40[13]\b|authenticat|unauthori[sz]ed|api.?key|log(?:ged|ging)? ?in|sign(?:ed)? in", re.I
)
_RETRY = "Check the agent's `model`, its key or login, and the network, then retry the task."
_VERBS = {"read": "Reading", "write": "Writing", "edit": "Editing", "notebookedit": "Editing"}


def parse(text: str | bytes) -> Json:
    """Empty unless it is a JSON object."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def amount(value: object) -> float:
    """Zero unless it is a plausible count or sum: a file the agent can edit earns no refund."""
    return value if isinstance(value, int | float) and 0 < value < 1e12 else 0


def count(value: object) -> int:
    return int(amount(value))


def failure(name: str, cause: str, login_fix: str) -> Ending:
    cause = clipped(cause.strip().rstrip("."), 1500) or "it gave no reason"
    fix = login_fix if _UNAUTHORISED.search(cause) else _RETRY
    return Ending("failed", f"{name} failed: {cause}. {fix}")


def using(tool: str, given: object, path: str = "") -> Doing:
    match given:
        case {"command": str(command)}:
            return Doing(f"Running {command}")
        case {"pattern": str(pattern)}:
            return Doing(f"Searching for {pattern}")
    if path and tool.lower() in _VERBS:
        return Doing(f"{_VERBS[tool.lower()]} {path}")
    return Doing(f"Using {tool}")


def stumbled(doing: str, given: object) -> Stumbled:
    """A command is its own name. What comes with it, such as a description, varies at whim."""
    is_command = isinstance(given, dict) and doing == f"Running {given.get('command')}"
    return Stumbled(doing if is_command or not given else doing + fingerprint(given))


def fingerprint(value: object) -> str:
    return f" [{zlib.crc32(json.dumps(value, sort_keys=True).encode()) >> 8:06x}]"
