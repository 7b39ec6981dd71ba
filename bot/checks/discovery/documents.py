"""YAML as lists, tables and strings, within limits that stop a bomb before it grows."""

from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

MOST_VALUES = 50_000
"""Counted with aliases expanded."""
DEEPEST = 40


class Reference(list[Any]):
    """GitLab's `!reference [job, key]`."""


def parse_yaml(text: str) -> Any:
    """The last document. Scalars stay as written, so `on` is no boolean and `3.10` no number."""
    stream = iter(YAML(typ="base", pure=True).parse(text))
    document = None
    try:
        for event in stream:
            if isinstance(event, events.NodeEvent):
                document = _Builder(stream).value(event, 0)
    except YAMLError as error:
        line = getattr(getattr(error, "problem_mark", None), "line", None)
        raise ValueError("it is not YAML" + (f" at line {line + 1}" if line else "")) from None
    return document


class _Builder:
    def __init__(self, stream: Iterator[Any]) -> None:
        self._stream = stream
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._count = 0

    def value(self, event: Any, depth: int) -> Any:
        if depth > DEEPEST:
            raise ValueError(f"it is nested deeper than the limit of {DEEPEST} levels")
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise ValueError("an alias in it names nothing that came before")
            value, size = self._anchors[event.anchor]
            self._spend(size)
            return value
        before = self._count
        if isinstance(event, events.ScalarEvent):
            value = event.value
            self._spend(1 + len(value) // 100)
        else:
            self._spend(1)
            value = self._collection(event, depth)
        if event.anchor:
            self._anchors[event.anchor] = value, self._count - before
        return value

    def _collection(self, start: Any, depth: int) -> Any:
        items = []
        while not isinstance(event := next(self._stream), events.CollectionEndEvent):
            items.append(self.value(event, depth + 1))
        if isinstance(start, events.SequenceStartEvent):
            return Reference(items) if start.tag == "!reference" else items
        merged: dict[str, Any] = {}
        own = {}
        for key, value in zip(items[::2], items[1::2], strict=True):
            if key == "<<":
                for other in many(value):
                    merged = table(other) | merged
            else:
                own[text(key)] = value
        return merged | own

    def _spend(self, values: int) -> None:
        self._count += values
        if self._count > MOST_VALUES:
            raise ValueError(f"it expands past the limit of {MOST_VALUES:,} values")


def table(value: Any, *keys: str) -> dict[str, Any]:
    """The table at that path. Anything of another shape counts as empty."""
    for key in keys:
        value = table(value).get(key)
    return value if isinstance(value, dict) else {}


def many(value: Any) -> list[Any]:
    """A flat list, where the format allows one value or several."""
    if isinstance(value, list):
        return [item for part in value for item in many(part)]
    return [value] if value else []


def text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def texts(value: Any) -> list[str]:
    return [item for item in many(value) if isinstance(item, str)]
