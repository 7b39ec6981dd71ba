"""Where a variable got its value, as far as one file tells."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from bot.judge.rules.syntax import Call, Source, end, field_text, of_kind, parts, start

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_BINDERS = {
    "python": ("assignment", "augmented_assignment", "for_statement", "for_in_clause"),
    "javascript": (
        *("variable_declarator", "assignment_expression", "augmented_assignment_expression"),
        "for_in_statement",
    ),
    "go": (
        *("short_var_declaration", "assignment_statement", "var_spec", "const_spec"),
        "range_clause",
    ),
    "shell": ("variable_assignment", "for_statement"),
}
_LOOPS = ("for_statement", "for_in_clause", "for_in_statement", "range_clause")
_NAMES = ("identifier", "variable_name", "shorthand_property_identifier_pattern")
_GROUPS = ("expression_list", "pattern_list", "tuple_pattern", "tuple", "array_pattern")
_WRAPPERS = (
    *("expression_statement", "lexical_declaration", "variable_declaration", "var_declaration"),
    *("const_declaration", "declaration_command", "export_statement"),
)
_APPENDS = r"^\w+\.(append|extend|push|WriteString)$|^fmt\.Fprintf$"


@dataclass(frozen=True)
class Binding:
    node: SgNode
    value: SgNode | None
    """None for a parameter, a bare declaration, and input that a shell script reads."""
    how: Literal["set", "append", "loop", "part", "parameter", "declared"]


class Bindings:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._known: dict[tuple[SgNode, str], list[Binding]] = defaultdict(list)
        self._functions: dict[str, list[SgNode]] = defaultdict(list)
        for function in of_kind(source.root, *source.language.functions):
            self._functions[field_text(function, "name")].append(function)
        for name, binding in sorted(self._all(), key=lambda found: start(found[1].node)):
            self._known[self._scopes(binding.node)[0], name].append(binding)

    def reaching(self, name: str, use: SgNode) -> list[Binding]:
        """The bindings that may have shaped the value at `use`, in order."""
        around = set(use.ancestors())
        found: list[Binding] = []
        for depth, scope in enumerate(self._scopes(use)):
            known = self._known.get((scope, name), [])
            # A function may run after everything in the scopes around it.
            earlier = [b for b in known if _is_in_force(b, use, around) or depth]
            for binding in reversed(earlier):
                found.insert(0, binding)
                if binding.how != "append" and _block_of(binding) in around:
                    return found
            if parameter := _parameter(scope, name):
                return [Binding(parameter, None, "parameter"), *found]
        return found

    def returned_by(self, call: Call) -> list[SgNode]:
        """What the callee returns, when it is the one function of its name in this file."""
        is_own = not call.receiver or call.receiver.text() in ("self", "this", "cls")
        functions = self._functions.get(call.method, []) if is_own else []
        if len(functions) != 1:
            return []
        returns = of_kind(functions[0], "return_statement")
        own = (step for step in returns if self._scopes(step)[0] == functions[0])
        return [value for step in own for value in parts(step)]

    def _scopes(self, node: SgNode) -> list[SgNode]:
        return [*self._source.functions_around(node), self._source.root]

    def _all(self) -> Iterator[tuple[str, Binding]]:
        source = self._source
        for node in of_kind(source.root, *_BINDERS[source.family]):
            yield from _bound_by(node)
        if source.family == "shell":
            for command in source.calls("^read$"):
                for word in command.arguments:
                    yield word.text(), Binding(command.node, None, "set")
            return
        for call in source.calls(_APPENDS):
            if call.receiver and call.arguments:
                if call.method == "Fprintf":
                    yield (
                        call.arguments[0].text().lstrip("&"),
                        Binding(call.node, call.node, "append"),
                    )
                else:
                    yield call.receiver.text(), Binding(call.node, call.arguments[0], "append")


def _bound_by(node: SgNode) -> Iterator[tuple[str, Binding]]:
    targets, values = _side(node, "left", "name", "variable"), _side(node, "right", "value")
    if node.kind() in _LOOPS:
        for name in _names_in(targets):
            yield from ((name, Binding(node, value, "loop")) for value in values)
        return
    if not values:
        yield from ((name, Binding(node, None, "declared")) for name in _names_in(targets))
        return
    appends = any(child.kind() == "+=" for child in node.children())
    if len(targets) == 1 and targets[0].kind() in _GROUPS:
        targets = parts(targets[0])
        if len(values) == 1 and values[0].kind() in _GROUPS:
            values = parts(values[0])
    for position, target in enumerate(targets if values else []):
        value = values[min(position, len(values) - 1)]
        if target.kind() in _NAMES:
            yield target.text(), Binding(node, value, "append" if appends else "set")
        elif target.kind() == "object_pattern":
            yield from ((name, Binding(node, value, "part")) for name in _names_in([target]))


def _side(node: SgNode, *fields: str) -> list[SgNode]:
    found = [child for field in fields for child in node.field_children(field) if child.is_named()]
    if len(found) == 1 and found[0].kind() == "expression_list":
        return parts(found[0])
    return found


def _names_in(targets: list[SgNode]) -> Iterator[str]:
    for target in targets:
        yield from [target.text()] if target.kind() in _NAMES else _names_in(parts(target))


def _is_in_force(binding: Binding, use: SgNode, around: set[SgNode]) -> bool:
    if binding.how == "loop" and binding.value:
        return _block_of(binding) in around and binding.value not in around | {use}
    return end(binding.node) <= start(use)


def _block_of(binding: Binding) -> SgNode | None:
    """Code that follows the binding in this node cannot run without it."""
    if binding.node.kind() in ("for_statement", "for_in_statement"):
        return binding.node
    return next(
        (outer for outer in binding.node.ancestors() if outer.kind() not in _WRAPPERS), None
    )


def _parameter(function: SgNode, name: str) -> SgNode | None:
    if field_text(function, "parameter") == name:
        return function.field("parameter")
    listing = function.field("parameters")
    declares = re.compile(rf"(?:[*.\s]*|\{{[^}}]*|(?:\w+,\s*)+)\b{re.escape(name)}\b")
    return next((p for p in (parts(listing) if listing else ()) if declares.match(p.text())), None)
