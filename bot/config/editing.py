"""Adds to the configuration file, and keeps what is there, comments included."""

from collections.abc import Mapping, MutableMapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit

from bot.config.file import interpret
from bot.config.settings import Config
from bot.config.text import read_text, replace_text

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
        document = tomlkit.parse("\n".join([*before.splitlines(), ""]))
        for keys, value in self._values.items():
            if (table := _table(document, keys[:-1])).get(keys[-1]) != value:
                table[keys[-1]] = value
        for keys, entries in self._additions.items():
            _extend(_table(document, keys[:-1]), keys[-1], entries)
        return tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in before else "\n")


def _table(table: MutableMapping[str, Any], keys: Keys) -> MutableMapping[str, Any]:
    for depth, key in enumerate(keys):
        if key not in table:
            # Below a project's own table, an inline one is valid however that was written.
            is_inline = depth > 1 or isinstance(table, tomlkit.items.InlineTable)
            table[key] = tomlkit.inline_table() if is_inline else tomlkit.table(depth == 0)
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
