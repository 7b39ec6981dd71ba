"""A test that is switched off, other than for want of a platform or a dependency."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bot.judge.rules.flag import Flag, Rule
from bot.judge.rules.syntax import Source, entries, first_line, flat, lines_of, of_kind

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_PYTHON_MARK = re.compile(
    r"(?:@|\w+=\[?(?=py\.?test\.|unittest\.|mark\.))(?:py\.?test\.)?(?:mark\.|unittest\.)?"
    r"(?P<name>skip(?:[iI]f|Unless)?|xfail|expectedFailure)\b(?!\.)"
)
_ALWAYS = re.compile(
    r"skip\b|expectedFailure|xfail(?:$|\((?:\)|reason|strict|run|raises))"
    r"|(?:skip[iI]f|xfail)\(True|skipUnless\(False"
)
_EXCUSE = re.compile(
    r"(?i:flak[ye]|broken|todo|fixme|temporar|for now|\bbug\b|\bfail(?:s|ing)\b)"
    r"|['\"]CI['\"]|env\.CI\b"
)
_UNSUPPORTED = re.compile(r"(?i)not (?:support|available|installed|have)|unsupported")
_SKIPS_FROM_INSIDE = {
    "python": r"^(py\.?test\.(skip|xfail)|self\.skipTest|(unittest\.)?SkipTest)$",
    "javascript": r"^(this|t|ctx)\.skip$",
    "go": r"^((t|b|tb|\w+\.T\(\))\.)?Skip(f|Now)?$",
}
_MARKING_CALLS = {
    "javascript": (
        r"^((it|test|describe|context|suite|specify)(\.\w+)?\.(skip|only|fixme|failing|fails)(\.each)?"
        r"|x(it|test|describe|context)|f(it|describe))$"
    ),
    "go": r"^[XPF](It|Describe|Context)$",
}
_CONDITIONS = (
    *("if_statement", "except_clause", "catch_clause", "case_clause", "switch_statement"),
    *("expression_switch_statement", "type_switch_statement", "select_statement"),
    *("ternary_expression", "binary_expression", "for_statement"),
)


def find(source: Source) -> Iterator[Flag]:
    marks = _python_marks(source) if source.family == "python" else _marking_calls(source)
    for mark, test, code in (*marks, *_skips_from_inside(source), *_left_out_of_build(source)):
        conditions = [outer for outer in mark.ancestors() if outer.kind() in _CONDITIONS]
        silences_others = ".only" in code
        is_needless = _is_excused(conditions[0], mark) if conditions else not _lacks_support(mark)
        if silences_others or is_needless:
            scope = source.scope(test)
            own_name = scope.rpartition(".")[2]
            yield Flag("weakened-test", (first_line(mark),), code, scope, "skip", own_name)


def _left_out_of_build(source: Source) -> Iterator[tuple[SgNode, SgNode, str]]:
    if source.family == "go" and source.path.endswith("_test.go"):
        for tag in source.root.find_all(kind="comment", regex=r"^//(go:| \+)build ignore$")[:1]:
            yield tag, tag, "ignore"


def _lacks_support(mark: SgNode) -> bool:
    """A skip from inside the test whose reason is something that the platform does not have."""
    is_inside = len(lines_of(mark)) <= 3 and re.match(r"[\w.]*[sS]kip\w*\(", mark.text())
    is_titled = re.match(r"(?:it|test|describe|context|suite|specify)\.", mark.text())
    return bool(is_inside and not is_titled and _UNSUPPORTED.search(mark.text()))


def _is_excused(condition: SgNode, mark: SgNode) -> bool:
    """A skip on the CI machine, or of a flaky test, hides a failure whatever its condition."""
    branch = next((outer for outer in mark.ancestors() if outer.kind().endswith("block")), mark)
    near = (node.text() for node in (condition, branch) if len(lines_of(node)) <= 5)
    return any(map(_EXCUSE.search, near))


def _python_marks(source: Source) -> Iterator[tuple[SgNode, SgNode, str]]:
    for mark in of_kind(source.root, "decorator", "assignment"):
        code = flat(mark)
        found = _PYTHON_MARK.match(code)
        if found and (_ALWAYS.match(code, found.start("name")) or _EXCUSE.search(mark.text())):
            holder = mark.parent()
            yield mark, (holder and holder.field("definition")) or mark, found["name"]
        elif (
            code == "__test__=False"
            and "Test" in source.scope(mark)
            and not re.search("Base|Mixin|Abstract", source.scope(mark))
        ):
            yield mark, mark, code
    for mark in source.root.find_all(kind="keyword_argument", regex=r"^marks=pytest\.mark\.skip\b"):
        yield mark, mark, "skip"


def _marking_calls(source: Source) -> Iterator[tuple[SgNode, SgNode, str]]:
    for call in source.calls(_MARKING_CALLS[source.family]):
        first = call.argument(0)
        # Playwright's `test.skip(condition)` has the same name as the mark.
        is_titled = len(call.arguments) > 1 and "function" in call.arguments[-1].kind()
        if not first or is_titled or re.search("string|true|array", first.kind()):
            yield call.node, call.node, call.name
    for call in source.calls("^(it|test|describe)$"):
        options = call.argument(1)
        for name, value in entries(options).items() if options else ():
            if name in ("skip", "only") and value.kind() in ("true", "string"):
                yield value, call.node, f".{name}"


def _skips_from_inside(source: Source) -> Iterator[tuple[SgNode, SgNode, str]]:
    for call in source.calls(_SKIPS_FROM_INSIDE[source.family]):
        is_helper = re.match(r"_?(?i:skip|require)", source.scope(call.node).rpartition(".")[2])
        if not is_helper and not _follows_early_return(call.node):
            yield call.node, call.node, call.name


def _follows_early_return(skip: SgNode) -> bool:
    statement = skip.parent()
    earlier = statement.prev_all() if statement else []
    return any(step.is_named() and step.find(kind="return_statement") for step in earlier)


_CUE = (
    r"(?i)skip|build ignore|xfail|expectedFailure|only\b|\.fixme|\.fail|__test__"
    r"|\b[xfp](?:it|test|describe|context)\("
)
RULE = Rule(
    find, {"python": _CUE, "javascript": _CUE, "go": _CUE}, _CUE, for_tests=True, in_imports=False
)
