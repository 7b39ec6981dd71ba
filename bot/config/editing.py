"""Adds to the configuration file, and keeps what is there, comments included."""

import tomllib
from collections.abc import Mapping, MutableMapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from bot.config.file import interpret
from bot.config.settings import Config
from bot.config.text import read_text, replace_text
from bot.errors import BadInput

_HEADING = "# Landdesk's settings. After a change, run landdesk doctor and restart the bot.\n"

Keys = tuple[str, ...]


@dataclass
class Edit:
    """Each use starts from the file as it is then, so a change made meanwhile is kept."""

    file: Path
    _values: dict[Keys, object] = field(default_factory=dict)
    _additions: dict[Keys, dict[str, str]] = field(default_factory=dict)

    def set(self, keys: Keys, value: object) -> None:
        self._values[keys] = value

    def extend(self, keys: Keys, entries: Mapping[str, str]) -> None:
        """Adds to a list. Each entry comes with a comment."""
        if entries:
            self._additions.setdefault(keys, {}).update(entries)

    def config(self) -> Config:
        return interpret(self._edited(), self.file)

    def save(self) -> None:
        text = self._edited()
        interpret(text, self.file)
        if not self.file.exists() or text != read_text(self.file):
            replace_text(self.file, text)

    def _edited(self) -> str:
        before = read_text(self.file) if self.file.exists() else _HEADING
        interpret(before, self.file)
        lines = before.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n") + "\n"
        # Among dotted keys, a new table's header would capture the lines that follow it.
        for with_headers in (True, False):
            document = tomlkit.parse(lines)
            for keys, value in self._values.items():
                if (table := _table(document, keys[:-1], with_headers)).get(keys[-1]) != value:
                    table[keys[-1]] = value
            for keys, entries in self._additions.items():
                _extend(_table(document, keys[:-1], with_headers), keys[-1], entries)
            with suppress(tomllib.TOMLDecodeError):
                if tomllib.loads(text := tomlkit.dumps(document)) == document.unwrap():
                    return text.replace("\n", "\r\n" if "\r\n" in before else "\n")
        raise BadInput(
            f"{self.file} is laid out in a way that Landdesk cannot add to safely."
            " Give each project a [projects.NAME] table."
        )


def _table(
    table: MutableMapping[str, Any], keys: Keys, with_headers: bool
) -> MutableMapping[str, Any]:
    for depth, key in enumerate(keys):
        if key not in table:
            has_header = with_headers and depth < 2 and not isinstance(table, InlineTable)
            table[key] = tomlkit.table(depth == 0) if has_header else tomlkit.inline_table()
        table = table[key]
    return table


def _extend(table: MutableMapping[str, Any], key: str, entries: Mapping[str, str]) -> None:
    if key in table:
        table[key].extend(entry for entry in entries if entry not in map(str, table[key]))
        return
    listing = tomlkit.array()
    for entry, comment in entries.items():
        listing.add_line(entry, comment="".join(filter(str.isprintable, comment)))
    listing.add_line(indent="")
    table[key] = listing
