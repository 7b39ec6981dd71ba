"""Commands as people type them: any case, curly quotes, autocorrected dashes, apostrophes."""

import re
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from bot.errors import BadInput, suggestion
from handlers.commands.declaration import Command, Param

MOST_CHARACTERS = 10_000

Arguments = dict[str, str | bool]

# A quote opens only at the start of a word and closes only at the end of one, so it's is a word.
_QUOTED = r"""["“”„]([^"“”„]*)["“”]|['‘’](.{0,300}?)['‘’]|`([^`]*)`"""
_WORD = re.compile(rf"(?:{_QUOTED})(?=\s|$)|(\S+)", re.DOTALL)
_OPTION = re.compile(r"(?:--?|[—–]-?)([A-Za-z][\w-]*)(?:=(.*))?", re.DOTALL)
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u2060\ufeff"))


class Word(NamedTuple):
    text: str
    space_before: str = " "
    as_typed: str = ""
    """With its quotes, if it had any."""


def split(typed: str) -> list[Word]:
    check_length(typed)
    typed = typed.translate(_INVISIBLE).strip()
    if typed.count("`") == 2 and typed[0] == typed[-1] == "`":
        typed = typed.strip("`")
    words, end = [], 0
    for found in _WORD.finditer(typed):
        quoted = found[0] if found[4] is None else ""
        words.append(Word(found[found.lastindex or 0], typed[end : found.start()], quoted))
        end = found.end()
    return words


def check_length(typed: str) -> None:
    if len(typed) > MOST_CHARACTERS:
        raise BadInput(f"That is {len(typed):,} characters. The limit is {MOST_CHARACTERS:,}.")


def option_in(word: Word) -> tuple[str, str | None] | None:
    found = None if word.as_typed else _OPTION.fullmatch(word.text)
    return found and (found[1].casefold(), found[2])


def bind(command: Command, words: Sequence[Word]) -> Arguments:
    named = {param.name: param for param in command.params if param.kind in ("flag", "option")}
    slots = deque(param for param in command.params if param.name not in named)
    waiting = deque(words)
    arguments: Arguments = {}
    while waiting:
        word = waiting.popleft()
        free_text = bool(slots) and slots[0].kind == "words"
        option = option_in(word)
        if option and (option[0] in named or not free_text):
            name, value = option
            if name not in named:
                near = suggestion(f"--{name}", (f"--{known}" for known in named))
                raise _misused(command, f"{command.name} has no option --{name}.{near}")
            if named[name].kind == "option" and (value == "" or (value is None and not waiting)):
                raise _misused(command, f"--{name} needs a value.")
            if named[name].kind == "flag" and value is not None:
                raise _misused(command, f"--{name} takes no value.")
            arguments[name] = named[name].kind == "flag" or value or waiting.popleft().text
        elif free_text:
            text, options = _before_closing_options([word, *waiting], named)
            _refuse_mistyped_option(text, named)
            arguments[slots.popleft().name] = _verbatim(text)
            waiting = deque(options)
        elif (flag := named.get(word.text.casefold())) and flag.kind == "flag":
            arguments[flag.name] = True
        elif slots:
            param = slots.popleft()
            if waiting and _choice(f"{word.text} {waiting[0].text}") in param.choices:
                word = Word(f"{word.text} {waiting.popleft().text}")
            arguments[param.name] = word.text
        else:
            raise _misused(command, f"{command.name} does not take {word.text}.")
    return checked(command, arguments)


def _before_closing_options(
    words: list[Word], named: Mapping[str, Param]
) -> tuple[list[Word], list[Word]]:
    """Options may follow free text. One in the middle of it is part of the text."""

    def length(at: int) -> int:
        name, value = (at > 0 and option_in(words[at])) or ("", None)
        return 0 if name not in named else 1 + (named[name].kind == "option" and value is None)

    end = len(words)
    while taken := next((n for n in (1, 2) if length(end - n) >= n), 0):
        end -= taken
    return words[:end], words[end:]


def _refuse_mistyped_option(text: list[Word], named: Mapping[str, Param]) -> None:
    """Taken as text, it would start the wrong agent at the wrong time."""
    for name, _ in filter(None, map(option_in, text)):
        if name in named and named[name].required:
            raise BadInput(f"Put --{name} before or after the words, with no space in its value.")
    for word in (text[0], *text[-2:]):
        name, _ = option_in(word) or ("", None)
        if name not in named and (near := get_close_matches(name, named, n=1, cutoff=0.75)):
            raise BadInput(f"Did you mean --{near[0]}? If {word.text} is text, put it in quotes.")


def spelled(command: Command, arguments: Arguments) -> str:
    """The command as somebody would type it. Not every value can be typed, so parse it back."""
    positional, named = [], []
    for param in command.params:
        if not (value := arguments[param.name]):
            continue
        if param.kind == "flag":
            named.append(f"--{param.name}")
        elif param.kind == "option":
            named.append(f"--{param.name} {_as_one_word(str(value))}")
        else:
            positional.append(_as_one_word(str(value)))
    return " ".join((command.name, *positional, *named))


def _as_one_word(text: str) -> str:
    for typed in (text, f'"{text}"', f"'{text}'"):
        words = split(typed)
        if [word.text for word in words] == [text] and not option_in(words[0]):
            return typed
    return text


def checked(command: Command, given: Mapping[str, str | bool]) -> Arguments:
    """Every argument, with a default where it was left out."""
    return {param.name: _value(command, param, given.get(param.name)) for param in command.params}


def _value(command: Command, param: Param, given: str | bool | None) -> str | bool:
    if param.kind == "flag":
        return bool(given)
    text = str(given or "").strip()
    check_length(text)
    if not text and param.required:
        raise _misused(command, f"{command.name} needs {param.usage}.")
    if not (text and param.choices):
        return text
    if _choice(text) not in param.choices:
        near = suggestion(text, param.choices)
        raise _misused(command, f"{text} is not {' or '.join(param.choices)}.{near}")
    return _choice(text)


def _choice(typed: str) -> str:
    return re.sub(r"[\s_‐‑–—]+", "-", typed.casefold().rstrip(".,:;!"))


def _verbatim(words: Iterable[Word]) -> str:
    first, *rest = words
    if not rest:
        return first.text
    return "".join(word.space_before + (word.as_typed or word.text) for word in (first, *rest))


def _misused(command: Command, problem: str) -> BadInput:
    return BadInput(f"{problem} Usage: {command.usage}")
