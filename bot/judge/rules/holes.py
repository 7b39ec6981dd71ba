"""A string as the rules see it: text its author wrote, and holes that something else fills."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bot.judge.rules import trust
from bot.judge.rules.flag import Flag
from bot.judge.rules.languages import is_tooling
from bot.judge.rules.syntax import Source, call_at, first_line, flat, lines_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

HOLE = "\0"
"""Stands for a hole in `outline`."""


@dataclass(frozen=True)
class Hole:
    node: SgNode
    through: tuple[SgNode, ...] = ()
    """The variables that carried it, from the last to the first."""
    joint: SgNode | None = None
    """The expression that first puts it together with written text."""
    is_parameter: bool = False
    is_script_argument: bool = False

    @property
    def is_outside_text(self) -> bool:
        return self.is_script_argument or trust.is_outside_text(self.node.text())


Piece = str | Hole


def outline(pieces: Iterable[Piece]) -> str:
    return "".join(piece if isinstance(piece, str) else HOLE for piece in pieces)


def holes_in(pieces: Iterable[Piece]) -> list[Hole]:
    return [piece for piece in pieces if isinstance(piece, Hole)]


def injection(
    question: str, source: Source, sink: SgNode, holes: list[Hole], switch: SgNode | None = None
) -> list[Flag]:
    """A flag on the sink and on each step from a hole to it, if any hole is worth asking about.

    `switch` is an option, such as `shell=True`, that makes the call a sink.
    """
    if is_tooling(source.path):
        holes = [
            hole for hole in holes if hole.is_outside_text or (hole.is_parameter and hole.joint)
        ]
    if not holes or trust.is_waived(source.lines[first_line(sink) - 1]):
        return []
    steps = [step for hole in holes for step in (*hole.through, hole.node)]
    joints = [hole.joint for hole in holes if hole.joint]
    lines = [first_line(sink), *map(first_line, steps)]
    lines += [line for joint in joints for line in lines_of(joint)]
    lines += [first_line(switch)] if switch else []
    fillers = ",".join(sorted({flat(hole.node) for hole in holes}))
    # Callbacks and bound values are left out: they can change while the flaw stays the same.
    texts = ",".join(dict.fromkeys(map(flat, joints)))
    name = call_at(sink).name if sink.kind() in source.language.calls else "return"
    code = f"{name}({texts})<-{fillers}"
    return [Flag(question, tuple(dict.fromkeys(lines)), code, source.scope(sink), fillers)]
