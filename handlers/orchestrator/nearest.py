"""The commands that come nearest to some plain words, found without a model."""

import re
from difflib import get_close_matches

from handlers.cards.card import Line
from handlers.cards.suggestions import nearest_lines
from handlers.commands.declaration import Command
from handlers.commands.registry import every_command

_MOST_SHOWN, _MOST_WORDS = 3, 60
_USUAL = ("desk", "start", "help")
_ALSO_CALLED = {
    "desk": "land merge ready review waiting",
    "forecast": "conflict collide collision",
    "spend": "cost money budget dollars spent",
    "start": "add build implement make rename update write",
    "queue": "running doing progress task stuck",
    "check": "test pass green",
    "findings": "bug security",
    "stop": "cancel kill",
    "deps": "dependencies",
}
_COMMON = "and are can each for from have how its now one that the this what which why with"


def nearest(words: str) -> list[Line]:
    return nearest_lines([(one.short_usage, one.help) for one in _nearest_commands(words)])


def _nearest_commands(words: str) -> list[Command]:
    commands = {one.name: one for one in every_command() if one.name != "confirm"}
    described = {name: _stems(one.help) for name, one in commands.items()}
    scores = dict.fromkeys(commands, 0.0)
    for word in _stems(words)[:_MOST_WORDS]:
        for name in get_close_matches(word, commands, n=2, cutoff=0.8):
            scores[name] += 3
        for name in commands:
            scores[name] += 2 * (word in _stems(_ALSO_CALLED.get(name, "")))
        # A word that many commands use says little about any of them.
        users = [name for name in commands if word in described[name]]
        for name in users:
            scores[name] += 1 / len(users)
    best = sorted((name for name in scores if scores[name] >= 0.5), key=lambda n: -scores[n])
    return [commands[name] for name in best[:_MOST_SHOWN] or _USUAL]


def _stems(text: str) -> list[str]:
    words = re.findall(r"[a-z]{3,}", text.casefold())
    kept = (word for word in words if word not in _COMMON.split())
    return list(dict.fromkeys(re.sub(r"(?<=.{4})(ing|ed|s)$", "", word) for word in kept))
