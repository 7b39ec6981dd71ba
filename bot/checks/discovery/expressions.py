"""GitHub Actions expressions, as far as they can be known before a run."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from bot.checks.discovery.unresolved import expressions_in, marked

LONGEST = 100_000

_EXPRESSION = re.compile(r"\$\{\{(.{0,2000}?)\}\}", re.DOTALL)
_TOKEN = re.compile(r"'(?:[^']|'')*'|&&|\|\||[=!<>]=|[\w.*-]+|\S")
_CONSTANTS = {"true": True, "false": False, "null": ""}
_STATUS = {"always": True, "success": True, "failure": False, "cancelled": False}

UNKNOWN: Any = object()
Contexts = Mapping[str, Any]


class Complete(dict[str, Any]):
    """A context in which a missing name is empty, rather than unknown."""


def filled(text: str, contexts: Contexts) -> str:
    """The text with each expression replaced by its value, or marked as unresolved."""
    room = LONGEST

    def value(found: re.Match[str]) -> str:
        nonlocal room
        result = evaluate(found[1], contexts)
        if result is UNKNOWN or isinstance(result, dict | list) or room < 0:
            return marked(found[1])
        room -= len(_spelled(result))
        return _spelled(result)

    return _EXPRESSION.sub(value, text)


def structured(value: Any, contexts: Contexts) -> Any:
    """Where a whole value is one expression, it may stand for a list or a table."""
    found = isinstance(value, str) and _EXPRESSION.fullmatch(value.strip())
    return evaluate(found[1], contexts) if found else value


def holds(condition: str, contexts: Contexts) -> bool | None:
    """None when it depends on the run."""
    bare = condition.replace("${{", "(").replace("}}", ")")
    return _truth(evaluate(bare, contexts)) if condition else True


def evaluate(expression: str, contexts: Contexts) -> Any:
    with suppress(IndexError, ValueError, RecursionError):
        parser = _Parser([*_TOKEN.findall(expression), ""], contexts)
        value = parser.either()
        if parser.tokens == [""]:
            return value
    return UNKNOWN


class _Parser:
    def __init__(self, tokens: list[str], contexts: Contexts) -> None:
        self.tokens, self._contexts = tokens[::-1], contexts

    def either(self) -> Any:
        left = self._both()
        while self._took("||"):
            right = self._both()
            left = right if _truth(left) is False else left
        return left

    def _both(self) -> Any:
        left = self._comparison()
        while self._took("&&"):
            right = self._comparison()
            if _truth(left) or (_truth(left) is None and _truth(right) is False):
                left = right
        return left

    def _comparison(self) -> Any:
        left = self._operand()
        if sign := self._took("==", "!=", "<", ">", "<=", ">="):
            right = self._operand()
            if not (_is_known(left) and _is_known(right)) or sign not in ("==", "!="):
                return UNKNOWN
            same = _spelled(left).lower() == _spelled(right).lower()
            return (same or (_truth(left) is _truth(right) is False)) == (sign == "==")
        return left

    def _operand(self) -> Any:
        token = self.tokens.pop()
        if token == "!":
            truth = _truth(self._operand())
            return UNKNOWN if truth is None else not truth
        if token == "(":
            return self._until(")")[0]
        if token.startswith("'"):
            return token[1:-1].replace("''", "'")
        if token in _CONSTANTS or token[0].isdigit():
            return _CONSTANTS.get(token, token)
        if self._took("("):
            return _call(token.lower(), self._until(")"))
        value: Any = self._contexts
        names = token.split(".")
        while self._took("["):
            names.append(self._until("]")[0])
        for name in names:
            missing = "" if isinstance(value, Complete) or value == "" else UNKNOWN
            value = value.get(name, missing) if isinstance(value, Mapping) else missing
        return value

    def _until(self, closing: str) -> list[Any]:
        values = []
        while not self._took(closing):
            values.append(self.either())
            self._took(",")
        return values

    def _took(self, *tokens: str) -> str:
        return self.tokens.pop() if self.tokens[-1] in tokens else ""


def _call(name: str, values: list[Any]) -> Any:
    if not all(map(_is_known, values)):
        return UNKNOWN
    words = [_spelled(value).lower() for value in values]
    match name:
        case "contains":
            items = values[0] if isinstance(values[0], list) else None
            return words[1] in ([_spelled(item).lower() for item in items] if items else words[0])
        case "startswith":
            return words[0].startswith(words[1])
        case "endswith":
            return words[0].endswith(words[1])
        case "format" if len(words[0]) * max(map(len, words)) < LONGEST:
            return re.sub(
                r"\{(\d)\}", lambda n: _spelled(values[int(n[1]) + 1]), _spelled(values[0])
            )
        case "fromjson":
            return json.loads(_spelled(values[0]), parse_int=str, parse_float=str)
    return _STATUS.get(name, UNKNOWN)


def _is_known(value: Any) -> bool:
    return value is not UNKNOWN and not (isinstance(value, str) and expressions_in(value))


def _truth(value: Any) -> bool | None:
    # YAML's scalars arrive as strings.
    return value not in (False, None, "", "false", "0") if _is_known(value) else None


def _spelled(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
