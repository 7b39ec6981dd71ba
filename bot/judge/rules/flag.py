"""What a rule is, and what it says about one version of a file."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from bot.judge.rules.languages import Family
from bot.judge.rules.syntax import Source


@dataclass(frozen=True)
class Flag:
    question: str
    lines: tuple[int, ...]
    """The lines that make it what it is, the most telling first."""
    code: str
    scope: str
    gist: str
    """What stays the same when the code is edited in place and gets no worse."""
    setting: str = ""
    """What must travel with the code for it to count as moved, when the code alone is common."""


@dataclass(frozen=True)
class Rule:
    find: Callable[[Source], Iterable[Flag]]
    cues: Mapping[Family, str]
    """By language, a pattern without which a file cannot match and need not be parsed."""
    line_cue: str = r"\w"
    """Likewise, for the changed lines."""
    guard_cue: str | None = None
    """Removed lines that match can make a flaw of code that the change did not touch."""
    for_tests: bool = False
    """A rule reads either test files or all the others."""
    in_imports: bool = True
    """Whether it reads files that arrive by the dozen, as when a library is copied in."""

    def may_match(self, family: Family, text: str, changed: str) -> bool:
        cue = self.cues.get(family)
        return bool(cue and re.search(self.line_cue, changed) and re.search(cue, text))

    def may_be_exposed(self, family: Family, text: str, removed: str) -> bool:
        cue = self.cues.get(family)
        is_unguarded = self.guard_cue and re.search(self.guard_cue, removed)
        return bool(cue and is_unguarded and re.search(cue, text))
