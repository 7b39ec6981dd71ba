"""go.mod, with its replacements applied."""

import re
from collections.abc import Iterator

from bot.packages.reading import Locked, Refused

_WORD = re.compile(r'//.*|"[^"]*"|`[^`]*`|=>|[()]|(?:(?!//|=>)[^\s()])+')
_OTHER_VERBS = ("module", "go", "toolchain", "godebug", "exclude", "retract", "tool", "ignore")


def modules(text: str) -> Iterator[Locked]:
    required = []
    replaced: dict[tuple[str, ...], list[str]] = {}
    for number, words in _directives(text):
        match words:
            case ["require", name, version]:
                required.append((name, version))
            case ["replace", name, "=>", *new] if len(new) in (1, 2):
                replaced[name,] = new
            case ["replace", name, version, "=>", *new] if len(new) in (1, 2):
                replaced[name, version] = new
            case [verb, *_] if verb not in _OTHER_VERBS:
                raise Refused(f"line {number} is not a directive that Go knows")
    for module in required:
        # A replacement with no version is a folder.
        match replaced.get(module) or replaced.get(module[:1]) or module:
            case [name, version]:
                yield name, version.removeprefix("v"), ""


def _directives(text: str) -> Iterator[tuple[int, list[str]]]:
    """A line inside a block gets the block's verb."""
    block: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        match [word.strip('"`') for word in _WORD.findall(line) if not word.startswith("//")]:
            case [] | [_, "(", ")"]:
                pass
            case [verb, "("] if not block:
                block = [verb]
            case [")"] if block:
                block = []
            case words:
                yield number, block + words
    if block:
        raise Refused(f"its {block[0]} block is never closed")
