"""A test that is switched off everywhere, rather than on some platform."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bot.judge.rules.flag import Flag, Rule
from bot.judge.rules.syntax import Source, call_at, first_line, flat, of_kind

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_PYTHON_MARK = re.compile(
    r"(?:@|pytestmark=\[?)(?:pytest\.)?(?:mark\.|unittest\.)?"
    r"(?:(?:skip|expectedFailure)\b|xfail(?:$|\((?:\)|reason|strict|run|raises))"
    r"|(?:skip[iI]f|xfail)\(True|skipUnless\(False)"
)
_SKIPS_FROM_INSIDE = {
    "python": r"^(pytest\.(skip|xfail)|self\.skipTest|(unittest\.)?SkipTest)$",
    "javascript": r"^(this|t|ctx)\.skip$",
    "go": r"^(\w+|\w+\.T\(\))\.Skip(f|Now)?$",
}
_JAVASCRIPT_MARK = (
    r"^((it|test|describe|context|suite|specify)(\.\w+)?\.(skip|only|fixme)(\.each)?"
    r"|x(it|test|describe|context)|f(it|describe))$"
)
_CONDITIONS = (
    *("if_statement", "except_clause", "catch_clause", "case_clause", "switch_statement"),
    *("expression_switch_statement", "type_switch_statement", "select_statement"),
    *("ternary_expression", "binary_expression", "for_statement"),
)


def find(source: Source) -> Iterator[Flag]:
    for mark, test, code in (*_marks(source), *_skips_from_inside(source)):
        if not any(outer.kind() in _CONDITIONS for outer in mark.ancestors()):
            scope = source.scope(test)
            own_name = scope.rpartition(".")[2]
            yield Flag("weakened-test", (first_line(mark),), code, scope, "skip", own_name)


def _marks(source: Source) -> Iterator[tuple[SgNode, SgNode, str]]:
    if source.family == "python":
        for mark in of_kind(source.root, "decorator", "assignment"):
            if found := _PYTHON_MARK.match(flat(mark)):
                holder = mark.parent()
                yield mark, (holder and holder.field("definition")) or mark, found[0]
    elif source.family == "javascript":
        for call in source.calls(_JAVASCRIPT_MARK):
            first = call.argument(0)
            # Playwright's `test.skip(condition)` has the same name as the mark.
            if not first or first.kind() in ("string", "template_string", "true", "array"):
                yield call.node, call.node, call.name


def _skips_from_inside(source: Source) -> Iterator[tuple[SgNode, SgNode, str]]:
    for call in source.calls(_SKIPS_FROM_INSIDE[source.family]):
        is_helper = re.search(r"(?i)skip|require", source.scope(call.node)) and not re.search(
            r"(?:^|\.)[tT]est", source.scope(call.node)
        )
        if not is_helper and not _follows_early_return(call.node):
            yield call.node, call.node, call_at(call.node).name


def _follows_early_return(skip: SgNode) -> bool:
    statement = skip.parent()
    earlier = statement.prev_all() if statement else []
    return any(step.is_named() and step.find(kind="return_statement") for step in earlier)


_CUE = r"[sS]kip|xfail|expectedFailure|\.only|\.fixme|\b[xf](?:it|test|describe|context)\b"
RULE = Rule(find, {"python": _CUE, "javascript": _CUE, "go": _CUE}, _CUE, for_tests=True)
