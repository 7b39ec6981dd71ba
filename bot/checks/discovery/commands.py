"""Says what one command is from its words alone."""

import re
from posixpath import basename

from bot.checks.discovery import vocabulary
from bot.checks.discovery.meaning import Meaning
from bot.checks.discovery.shell import Words


def program(word: str) -> str:
    """`./venv/bin/python3.12` is python, and `eslint@9` is eslint."""
    name = re.sub(r"(?<=\w)(@|==).*", "", basename(word))
    return re.sub(r"^(python|pip)[\d.]+$", r"\1", name)


def spelled(words: Words) -> str:
    """With no toolchain selector, such as cargo's `+nightly`."""
    rest = (word for word in words[1:60] if not word.startswith("+"))
    return " ".join([program(words[0]), *rest])[:2000]


def launched(words: Words) -> Words:
    """What a launcher such as `uv run` or `python -m` starts. Empty if this is no launcher."""
    found = vocabulary.LAUNCHER.match(spelled(words))
    rest = words[len(found[0].split()) :] if found else ()
    while rest and re.match(r"-|\w+=", rest[0]):
        rest = rest[2 if vocabulary.TAKES_VALUE.fullmatch(rest[0]) else 1 :]
    return rest


def refusal(words: Words) -> str:
    if program(words[0]) in ("echo", "printf", "grep"):
        return ""
    line = " ".join([program(words[0]), *words[1:]])
    return next((why for why, pattern in vocabulary.REFUSED.items() if pattern.search(line)), "")


def recognise(words: Words) -> Meaning | None:
    line, name = spelled(words), program(words[0])
    if vocabulary.ONLY_ASKS.match(line):
        return Meaning()
    if name == "&":
        return Meaning(service="a program left running")
    if vocabulary.SERVICE.match(line):
        return Meaning(service=name)
    for kind, pattern in vocabulary.KINDS.items():
        if pattern.match(line):
            return Meaning(kind, programs=frozenset({name} if kind else ()))
    return None
