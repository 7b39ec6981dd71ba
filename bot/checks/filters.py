"""`paths` filters, as GitHub Actions reads them."""

import re
from collections.abc import Sequence
from functools import lru_cache

MOST_WILDCARDS = 6
"""Each one multiplies the time that a failing match takes."""

_SPECIAL = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "?", "+": "+"}
_PIECE = re.compile(r"\*\*/|\*\*|\[[\w-]+\]|\\?.", re.DOTALL)


def applies(filters: Sequence[Sequence[str]], changed_paths: Sequence[str]) -> bool:
    """With no paths to go by, every check applies."""
    if not filters or not changed_paths:
        return True
    return any(_selects(patterns, path) for patterns in filters for path in changed_paths)


def _selects(patterns: Sequence[str], path: str) -> bool:
    """The last pattern that matches decides. One that cannot be read excuses nothing."""
    for pattern in reversed(patterns):
        compiled = _compiled(pattern.removeprefix("!"))
        if compiled is None:
            return True
        if compiled.fullmatch(path):
            return not pattern.startswith("!")
    return False


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> re.Pattern[str] | None:
    pieces = _PIECE.findall(pattern.removeprefix("./"))
    if sum(piece in _SPECIAL for piece in pieces) > MOST_WILDCARDS:
        return None
    spelled = (_SPECIAL.get(p) or (p if len(p) > 2 else re.escape(p[-1])) for p in pieces)
    try:
        return re.compile("".join(spelled), re.DOTALL)
    except re.error:
        return None
