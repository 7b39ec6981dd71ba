"""How a command is declared. Every surface, and the shell, is driven from this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal

from handlers.cards.card import Card


class Role(IntEnum):
    READER = 0
    MEMBER = 1
    ADMIN = 2


@dataclass(frozen=True)
class Answer:
    card: Card
    data: Mapping[str, object] = field(default_factory=dict)
    """What --json prints."""
    pending: "Pending | None" = None


@dataclass(frozen=True)
class Pending:
    """What a shell waits for, and then prints instead. Chat is told by a notice."""

    result: Callable[[], Answer | None]
    progress: Callable[[], str]
    tasks: frozenset[int] = frozenset()
    check_run: int = 0
    errand: int = 0
    contest: int = 0
    """Its tasks count too, whenever they are added."""


@dataclass(frozen=True)
class Param:
    name: str
    help: str
    kind: Literal["word", "words", "flag", "option"]
    required: bool = False
    choices: tuple[str, ...] = ()

    @property
    def usage(self) -> str:
        value = "|".join(self.choices) or self.name.upper()
        spelled = {"flag": f"--{self.name}", "option": f"--{self.name} {value}"}.get(
            self.kind, value
        )
        return spelled if self.required else f"[{spelled}]"


@dataclass(frozen=True)
class Command:
    name: str
    help: str
    params: tuple[Param, ...]
    run: Callable[..., Answer]
    """Takes its arguments, and the services it needs, by name."""
    role: Role = Role.READER
    records: bool = False
    """It writes down a decision, so it must run in the order it was given."""

    @property
    def usage(self) -> str:
        return " ".join((self.name, *(param.usage for param in self.params)))

    @property
    def short_usage(self) -> str:
        return " ".join((self.name, *(p.usage for p in self.params if p.kind != "option")))


def command(
    name: str, help: str, *params: Param, role: Role = Role.READER, records: bool = False
) -> Callable[[Callable[..., Answer]], Command]:
    return lambda run: Command(name, help, params, run, role, records)


ALL = Param("all", "Include work that has not moved in 14 days", "flag")
TEMPLATE = Param("template", "A request from [templates]; give its blanks as NAME=WORDS", "option")
PROJECT = Param("project", "Only this project", "option")
WORK = Param("work", "A branch, as the desk names it", "word", required=True)
TASK = Param("task", "A task, as queue names it", "word", required=True)
FINDING = Param("id", "A finding, such as F12", "word", required=True)
