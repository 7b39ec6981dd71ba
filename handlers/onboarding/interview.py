"""Questions that a flag may have answered already. With no terminal, a default or an error."""

import getpass
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from bot.config.tokens import cleaned
from bot.errors import BadInput, LanddeskError
from bot.secrets import mask
from handlers.terminal.text import harmless

T = TypeVar("T")


class Stopped(LanddeskError):
    def __init__(self) -> None:
        super().__init__("\nStopped. Nothing was changed.")


def say(text: str = "") -> None:
    print(harmless(text), flush=True)


def names_in(typed: str, spaces_divide: bool = False) -> list[str]:
    names = map(cleaned, re.split(r"[,;\s]" if spaces_divide else "[,;]", typed))
    return [name for name in names if name and name.casefold() != "none"]


def yes_or_no(typed: str) -> bool:
    if typed.casefold() not in ("y", "yes", "n", "no"):
        raise BadInput("Say yes or no.")
    return typed.casefold().startswith("y")


@dataclass(frozen=True)
class Interview:
    flags: Mapping[str, str | bool]
    at_a_terminal: bool

    def given(self, flag: str) -> str:
        return str(self.flags.get(flag) or "")

    def ask(self, flag: str, question: str, read: Callable[[str], T], default: str = "") -> T:
        """`read` raises BadInput for an answer that will not do. A person is asked again."""
        if self.given(flag) or not self.at_a_terminal:
            if not (typed := self.given(flag) or default):
                raise BadInput(f"There is no terminal to ask in, so give --{flag}: {question}")
            try:
                return read(typed)
            except BadInput as problem:
                raise BadInput(f"--{flag}: {problem}") from None
        while True:
            if typed := self.line(question + f" [{default}]" * bool(default)) or default:
                try:
                    return read(typed)
                except LanddeskError as problem:
                    say(mask(str(problem)))

    def confirm(self, question: str, default: bool) -> bool:
        return self.ask("", question, yes_or_no, "yes" if default else "no")

    def line(self, prompt: str, hidden: bool = False) -> str:
        prompt += " " if prompt.endswith("?") else ": "
        try:
            return cleaned((getpass.getpass if hidden else input)(harmless(prompt)))
        except (EOFError, KeyboardInterrupt):
            raise Stopped from None
        except UnicodeDecodeError:
            return self.line("That was not UTF-8. Again", hidden)
