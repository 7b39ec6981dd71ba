"""A parsed file, with its calls and scopes in one shape for every language."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from bot.judge.rules.languages import Language

if TYPE_CHECKING:
    from ast_grep_py import Rule, SgNode

_LAYOUT = re.compile(r"\\\r?\n|\s+|,(?=\s*[)\]}])|;\s*$")
_TEST_BLOCK = re.compile(
    r"[xf]?(?:describe|context|suite|it|test|specify)\b|(?:Describe|Context|It)$"
)
_MEMBER_FIELDS = {
    "attribute": ("object", "attribute"),
    "member_expression": ("object", "property"),
    "selector_expression": ("operand", "field"),
}


@dataclass(frozen=True)
class Call:
    """A function call, or a shell command."""

    node: SgNode
    name: str
    """The whole callee, such as `self.db.execute`."""
    method: str
    receiver: SgNode | None
    arguments: list[SgNode]
    keywords: dict[str, SgNode]

    @property
    def is_tagged_template(self) -> bool:
        """As in sql`...`, where the tag binds or escapes the values."""
        return self.arguments == [self.node.field("arguments")] and (
            self.node.kind() == "call_expression"
        )

    def argument(self, position: int, *names: str) -> SgNode | None:
        if position < len(self.arguments):
            return self.arguments[position]
        return next((self.keywords[name] for name in names if name in self.keywords), None)


class Source:
    def __init__(self, path: str, text: str, language: Language) -> None:
        # Most commands parse nothing, and should not pay for loading the grammars.
        from ast_grep_py import SgRoot

        self.path, self.text, self.language = path, text, language
        self.family = language.family
        self.root = SgRoot(text, language.grammar).root()

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def definitions(self) -> dict[str, list[SgNode]]:
        """The file itself, its classes and its functions, by scope."""
        found = {"": [self.root]}
        for node in of_kind(self.root, *self.language.functions, *self.language.classes):
            found.setdefault(self.scope(node), []).append(node)
        return found

    def calls(self, callee: str, within: SgNode | None = None) -> Iterator[Call]:
        """Calls whose callee matches a regular expression, in Rust's dialect."""
        field = "name" if self.family == "shell" else "function"
        shapes: list[Rule] = [
            {"kind": kind, "has": {"field": _callee_field(kind, field), "regex": callee}}
            for kind in self.language.calls
        ]
        return map(call_at, (within or self.root).find_all(any=shapes))

    def functions_around(self, node: SgNode) -> list[SgNode]:
        """Innermost first."""
        return [outer for outer in node.ancestors() if outer.kind() in self.language.functions]

    def scope(self, node: SgNode) -> str:
        """Such as `Cart.total`. A definition is part of its own scope."""
        names = (self._name(outer) for outer in [*reversed(node.ancestors()), node])
        return ".".join(filter(None, names))

    def _name(self, node: SgNode) -> str:
        kind = node.kind()
        if kind == "call_expression":
            return _test_title(node)
        if kind not in self.language.functions and kind not in self.language.classes:
            return ""
        if name := node.field("name"):
            receiver = node.field("receiver")
            owner = receiver and receiver.find(kind="type_identifier")
            return f"{owner.text()}.{name.text()}" if owner else name.text()
        holder = node.parent()
        given = holder and (holder.field("name") or holder.field("key") or holder.field("left"))
        return flat(given) if given else ""


def _callee_field(kind: str, usual: str) -> str:
    return "constructor" if kind == "new_expression" else usual


def _test_title(node: SgNode) -> str:
    callee = node.field("function")
    if not callee or not _TEST_BLOCK.match(callee.text()):
        return ""
    title = call_at(node).argument(0)
    return title.text()[1:-1] if title and "string" in title.kind() else ""


def call_at(node: SgNode) -> Call:
    callee = node.field("function") or node.field("constructor") or node.field("name") or node
    receiver, method = member_parts(callee) or (None, callee.text())
    listing = node.field("arguments")
    if listing is None:
        given = node.field_children("argument")
    elif listing.kind() in ("argument_list", "arguments"):
        given = parts(listing)
    else:
        given = [listing]
    arguments, keywords = [], {}
    for argument in given:
        if argument.kind() == "keyword_argument":
            keywords[field_text(argument, "name")] = parts(argument)[-1]
        else:
            arguments.append(argument)
    return Call(node, flat(callee), method, receiver, arguments, keywords)


def member_parts(node: SgNode) -> tuple[SgNode, str] | None:
    """The two sides of `owner.name`."""
    fields = _MEMBER_FIELDS.get(node.kind())
    owner = node.field(fields[0]) if fields else None
    return (owner, field_text(node, fields[1])) if owner and fields else None


def entries(mapping: SgNode) -> dict[str, SgNode]:
    """The values of a dictionary or object literal, by key."""
    pairs = (pair for pair in parts(mapping) if pair.kind() == "pair")
    return {field_text(pair, "key").strip("\"'"): parts(pair)[-1] for pair in pairs}


def of_kind(within: SgNode, *kinds: str) -> list[SgNode]:
    return within.find_all(any=[{"kind": kind} for kind in kinds])


def parts(node: SgNode) -> list[SgNode]:
    return [child for child in node.children() if child.is_named() and child.kind() != "comment"]


def statements(block: SgNode | None) -> list[SgNode]:
    inside = parts(block) if block else []
    return parts(inside[0]) if inside and inside[0].kind() == "statement_list" else inside


def field_text(node: SgNode, name: str) -> str:
    field = node.field(name)
    return field.text() if field else ""


def flat(node: SgNode) -> str:
    """The code without what a formatter would change."""
    return without_layout(node.text())


def without_layout(code: str) -> str:
    return _LAYOUT.sub("", code).replace("'", '"')


def first_line(node: SgNode) -> int:
    return node.range().start.line + 1


def lines_of(node: SgNode) -> range:
    return range(first_line(node), node.range().end.line + 2)


def start(node: SgNode) -> int:
    return node.range().start.index


def end(node: SgNode) -> int:
    return node.range().end.index
