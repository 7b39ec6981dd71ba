"""Follows an expression back through operators, calls and variables to the pieces it is made of."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from bot.judge.rules import trust
from bot.judge.rules.bindings import Binding, Bindings
from bot.judge.rules.holes import HOLE, Hole, Piece, holes_in, outline
from bot.judge.rules.syntax import (
    Call,
    Source,
    call_at,
    end,
    entries,
    field_text,
    member_parts,
    parts,
    start,
)

if TYPE_CHECKING:
    from ast_grep_py import SgNode


_HARMLESS = "0"
_DEEPEST = 60
_MOST_PIECES = 400

_TEXT = (
    *("string_content", "string_fragment", "escape_sequence", "word"),
    *("interpreted_string_literal_content", "raw_string_literal_content"),
)
_CONSTANTS = (
    *("integer", "float", "number", "int_literal", "float_literal", "rune_literal", "true"),
    *("false", "none", "null", "nil", "undefined", "comparison_operator", "not_operator"),
    *("arithmetic_expansion", "ansi_c_string", "brace_expression", "update_expression"),
)
_SEQUENCES = (
    *("string", "concatenated_string", "template_string", "template_substitution"),
    *("interpreted_string_literal", "raw_string_literal", "concatenation"),
    *("list", "tuple", "set", "array", "dictionary", "object", "literal_value", "literal_element"),
    *("parenthesized_expression", "boolean_operator", "expression_list"),
)
_PART_THAT_COUNTS = {
    **dict.fromkeys(("interpolation", "await", "await_expression", "as_expression"), 0),
    **dict.fromkeys(("non_null_expression", "list_splat", "spread_element"), 0),
    **dict.fromkeys(("list_comprehension", "generator_expression", "variadic_argument"), 0),
    **dict.fromkeys(("pair", "keyed_element", "composite_literal", "arrow_function"), -1),
}
_LOOKUPS = ("subscript", "subscript_expression", "index_expression", "slice_expression")
_PERCENT_SLOT = re.compile(r"%(?:\((?P<key>\w+)\)|\[(?P<nth>\d+)\])?[-+#\d.]*(?P<verb>[a-zA-Z%])")
_BRACE_SLOT = re.compile(r"\{\{|\{(?P<key>\w*)[^{}:]*(?::[^{}]*?(?P<verb>[df])?)?\}")
_KEEPS_RECEIVER = re.compile(
    r"[lr]?strip|lower|upper|encode|decode|trim|to(?:Lower|Upper)Case|toString|String"
    r"|items|keys|values|get|filter|slice|split|concat"
)
_KEEPS_ARGUMENTS = re.compile(
    r"str|String|string|list|sorted|append|(?:\w+\.)?(?:text|dedent)|Object\.(?:keys|values|entries)"
    r"|strings\.(?:Join|Repeat|Trim\w*|To\w+)|fmt\.Sprint|(?:os\.)?(?:file)?path\.[jJ]oin"
)
_SPRINTF = {"fmt.Sprintf": 0, "fmt.Fprintf": 1, "util.format": 0, "sprintf": 0}


def _joined_at(node: SgNode, pieces: list[Piece]) -> list[Piece]:
    if not outline(pieces).strip(HOLE + _HARMLESS):
        return pieces
    return [p if isinstance(p, str) or p.joint else replace(p, joint=node) for p in pieces]


class Tracer:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._traced: dict[SgNode, list[Piece]] = {}
        self._depth = 0

    @cached_property
    def _bindings(self) -> Bindings:
        return Bindings(self._source)

    def pieces(self, node: SgNode | None) -> list[Piece]:
        """Alternatives, such as the two arms of an `if`, are laid end to end."""
        if node is None:
            return []
        if node not in self._traced:
            self._traced[node] = []  # Ends a cycle.
            self._depth += 1
            found: list[Piece] = self._take_apart(node) if self._depth < _DEEPEST else [Hole(node)]
            self._traced[node] = _joined_at(node, found[:_MOST_PIECES])
            self._depth -= 1
        return self._traced[node]

    def joined(self, nodes: Iterable[SgNode | None]) -> list[Piece]:
        return [piece for node in nodes for piece in self.pieces(node)]

    def written(self, node: SgNode) -> SgNode:
        """The literal that a variable holds, when it was set once and never changed."""
        name = parts(node)[0] if node.kind() == "variadic_argument" else node
        found = self._bindings.reaching(name.text(), name) if name.kind() == "identifier" else []
        return (found[0].value or node) if len(found) == 1 and found[0].how == "set" else node

    def _take_apart(self, node: SgNode) -> list[Piece]:
        kind = node.kind()
        if kind == "heredoc_body":
            return self._here_document(node)
        if kind in _TEXT or kind == "raw_string":
            return [" " if kind == "escape_sequence" else node.text()]
        if kind in ("string_start", "string_end"):
            return []
        if kind in _CONSTANTS or field_text(node, "format_specifier").endswith(("d", "f")):
            return [_HARMLESS]
        if kind in _SEQUENCES:
            return self.joined(parts(node))
        if kind in _PART_THAT_COUNTS and parts(node):
            return self.pieces(parts(node)[_PART_THAT_COUNTS[kind]])
        if kind in ("conditional_expression", "ternary_expression"):
            condition = 1 if kind == "conditional_expression" else 0
            return self.joined(arm for at, arm in enumerate(parts(node)) if at != condition)
        if kind in ("binary_operator", "binary_expression"):
            return self._operation(node)
        if kind == "unary_expression" and node.text()[0] in "+-!":
            return [_HARMLESS]
        if kind == "identifier":
            return self._variable(node.text(), node)
        if kind in ("simple_expansion", "expansion"):
            return self._expansion(node)
        if kind in self._source.language.calls:
            return self._result(call_at(node))
        if trust.is_harmless(node.text()) or trust.is_checked(self._source, node):
            return [_HARMLESS]
        member = member_parts(node)
        if member or kind in _LOOKUPS:
            return self._part_of(member[0] if member else parts(node)[0], node)
        return [Hole(node)]

    def _here_document(self, body: SgNode) -> list[Piece]:
        """The grammar gives no node to its first stretch of text, nor to `$1`."""
        opening = body.parent()
        if opening and re.match(r"<<-?\s*['\"\\]", opening.text()):
            return [body.text()]
        pieces: list[Piece] = []
        done = start(body)
        for part in [*(p for p in parts(body) if p.kind() != "heredoc_content"), None]:
            text = self._source.text[done : start(part) if part else end(body)]
            first, *rest = re.split(r"(?<!\\)\$[1-9@*]", text)
            pieces.append(first)
            for stretch in rest:
                pieces += [Hole(body, is_script_argument=True), stretch]
            pieces += self.pieces(part)
            done = end(part or body)
        return pieces

    def _part_of(self, whole: SgNode, part: SgNode) -> list[Piece]:
        """Anything picked from a table of constants is a constant."""
        pieces = self.pieces(whole)
        if outline(pieces) and not holes_in(pieces):
            return [_HARMLESS]
        is_list_of_texts = part.kind() in _LOOKUPS and self._is_appended_to(whole)
        return pieces if is_list_of_texts and pieces else [Hole(part)]

    def _is_appended_to(self, name: SgNode) -> bool:
        return any(b.how == "append" for b in self._bindings.reaching(name.text(), name))

    def _operation(self, node: SgNode) -> list[Piece]:
        operator, left, right = (
            field_text(node, "operator"),
            node.field("left"),
            node.field("right"),
        )
        if operator == "%" and right and self._source.family == "python":
            values = parts(right) if right.kind() == "tuple" else [right]
            return self._filled(left, _PERCENT_SLOT, values, entries(right))
        if operator == "*":
            return self.pieces(left)
        if operator == "&&":
            return self.pieces(right)
        if operator == "/" and self._source.family == "python":  # Joins paths.
            return self.joined([left, right])
        return self.joined([left, right]) if operator in ("+", "||", "??") else [_HARMLESS]

    def _filled(
        self,
        template: SgNode | None,
        slot: re.Pattern[str],
        values: list[SgNode],
        named: dict[str, SgNode],
    ) -> list[Piece]:
        by_key = {str(position): value for position, value in enumerate(values)} | named
        filled: list[Piece] = []
        position = 0
        for piece in self.pieces(template):
            if isinstance(piece, Hole):
                filled.append(piece)
                continue
            done = 0
            for match in slot.finditer(piece):
                if match[0] in ("%%", "{{"):
                    continue
                nth = match.groupdict().get("nth")
                key = match["key"] or str(int(nth) - 1 if nth else position)
                position += 1
                value = by_key.get(key, values[-1] if values else None)
                is_number = match["verb"] in ("d", "i", "f", "t", "x")
                filled.append(piece[done : match.start()])
                filled += [_HARMLESS] if is_number else self.pieces(value)
                done = match.end()
            filled.append(piece[done:])
        return filled

    def _result(self, call: Call) -> list[Piece]:
        arguments = call.arguments
        if call.name in _SPRINTF:
            at = _SPRINTF[call.name]
            return self._filled(call.argument(at), _PERCENT_SLOT, arguments[at + 1 :], {})
        if call.name == "make":
            return []
        if call.is_tagged_template or trust.makes_harmless(call):
            return [_HARMLESS]
        if _KEEPS_ARGUMENTS.fullmatch(call.name):
            return self.joined(arguments)
        if call.method == "format" and outline(self.pieces(call.receiver)).strip(HOLE):
            return self._filled(call.receiver, _BRACE_SLOT, arguments, call.keywords)
        if call.method in ("map", "fill"):
            return self.joined(arguments[:1])
        if call.method in ("join", "concat"):
            return self.joined([call.receiver, *arguments])
        if call.method in ("replace", "replaceAll") and len(arguments) > 1:
            return self.joined([call.receiver, arguments[1]])
        if call.receiver and _KEEPS_RECEIVER.fullmatch(call.method):
            pieces = self.pieces(call.receiver)
            if outline(pieces).strip(HOLE):
                return pieces
        returned = self.joined(self._bindings.returned_by(call))
        if outline(returned).strip(HOLE):
            return self._with_arguments(call, returned)
        return [_HARMLESS] if trust.is_own_location(call.node.text()) else [Hole(call.node)]

    def _with_arguments(self, call: Call, returned: list[Piece]) -> list[Piece]:
        """A helper's parameters are no holes when it is given only constants."""
        if holes_in(self.joined([*call.arguments, *call.keywords.values()])):
            return returned
        return [_HARMLESS if isinstance(p, Hole) and p.is_parameter else p for p in returned]

    def _expansion(self, node: SgNode) -> list[Piece]:
        text = node.text()
        if trust.is_harmless_expansion(text):
            return [_HARMLESS]
        name = re.search(r"\w+", text)
        return self._variable(name[0], node) if name else [Hole(node)]

    def _variable(self, name: str, use: SgNode) -> list[Piece]:
        if trust.is_checked(self._source, use):
            return [_HARMLESS]
        bindings = self._bindings.reaching(name, use)
        pieces = [piece for binding in bindings for piece in self._bound(binding, use)]
        if self._source.family != "shell" and trust.is_harmless(name):
            kept = [p if isinstance(p, str) or p.is_outside_text else _HARMLESS for p in pieces]
            return kept or [_HARMLESS]
        return pieces if bindings else [Hole(use)]

    def _bound(self, binding: Binding, use: SgNode) -> list[Piece]:
        if binding.how == "parameter" and trust.is_harmless_type(binding.node.text()):
            return [_HARMLESS]
        if binding.how == "declared":
            return []
        if binding.value is None:
            return [Hole(use, is_parameter=binding.how == "parameter")]
        pieces = self.pieces(binding.value)
        if binding.how in ("loop", "part"):
            pieces = [*holes_in(pieces)] or [_HARMLESS]
        return [p if isinstance(p, str) else replace(p, through=(use, *p.through)) for p in pieces]
