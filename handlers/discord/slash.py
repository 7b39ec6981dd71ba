"""Command declarations as Discord's slash commands, and back."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from bot.wording import clipped
from handlers.commands.declaration import Command, Param

_LAND = "land"
_WORDS = Param("words", "A command, such as: show csv-export. Leave empty for the desk.", "words")
_STRING, _BOOLEAN = 3, 5
_SERVERS_AND_DIRECT_MESSAGES = [0, 1]
_MOST_CHOICES, _DESCRIPTION_LENGTH = 25, 100


class SlashCommands:
    def __init__(self, commands: Sequence[Command]) -> None:
        self._declared = {_native(command.name): command for command in commands}
        self._declared.pop(_LAND, None)

    def definitions(self) -> list[dict[str, Any]]:
        land = _definition(_LAND, "Show the desk, or run any Landdesk command", [_WORDS])
        return [land, *(_definition(c.name, c.help, c.params) for c in self._declared.values())]

    def read(self, data: Mapping[str, Any]) -> tuple[str, dict[str, str | bool]]:
        """The text and options of an Inbound."""
        given = {option["name"]: option["value"] for option in data.get("options", ())}
        if data["name"] == _LAND:
            return given.get(_WORDS.name, "").strip(), {}
        # For a while, clients still offer commands that an earlier version registered.
        if not (command := self._declared.get(data["name"])):
            return data["name"], given
        names = {_native(param.name): param.name for param in command.params}
        return command.name, {names.get(name, name): value for name, value in given.items()}


def _native(name: str) -> str:
    return re.sub(r"[^\w-]+", "-", name.lower())[:32]


def _named(name: str, help_text: str) -> dict[str, Any]:
    description = " ".join(help_text.split()) or name
    return {"name": _native(name), "description": clipped(description, _DESCRIPTION_LENGTH)}


def _definition(name: str, help_text: str, params: Sequence[Param]) -> dict[str, Any]:
    required_first = sorted(params, key=lambda param: not param.required)
    return _named(name, help_text) | {
        "contexts": _SERVERS_AND_DIRECT_MESSAGES,
        "options": [_option(param) for param in required_first],
    }


def _option(param: Param) -> dict[str, Any]:
    option = _named(param.name, param.help) | {
        "type": _BOOLEAN if param.kind == "flag" else _STRING,
        "required": param.required,
    }
    if 0 < len(param.choices) <= _MOST_CHOICES:
        option["choices"] = [{"name": choice, "value": choice} for choice in param.choices]
    return option
