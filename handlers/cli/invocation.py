"""The options that every shell command takes, wherever they stand among its words."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from bot.errors import BadInput
from handlers.commands.parsing import Word, option_in

_WITH_A_VALUE = ("repo", "config")
_FLAGS = ("json", "version")


@dataclass(frozen=True)
class Invocation:
    words: list[Word]
    repo: str | None
    config: str | None
    json: bool
    version: bool


def read_arguments(arguments: Sequence[str]) -> Invocation:
    # Bytes that are not UTF-8 arrive as surrogates, which nothing can store or print.
    readable = (a.encode(errors="surrogateescape").decode(errors="replace") for a in arguments)
    waiting = deque(readable)
    words: list[Word] = []
    given: dict[str, str] = {}
    while waiting:
        word = Word(waiting.popleft())
        name, value = option_in(word) or ("", None)
        if word.text == "--":
            words += (Word(text, as_typed=text) for text in waiting)
            break
        if name in _WITH_A_VALUE:
            given[name] = waiting.popleft() if value is None and waiting else value or ""
            if not given[name]:
                raise BadInput(f"--{name} needs a path.")
        elif name in _FLAGS:
            given[name] = ""
        else:
            words.append(word)
    return Invocation(
        words, given.get("repo"), given.get("config"), "json" in given, "version" in given
    )
