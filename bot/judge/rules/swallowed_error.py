"""A handler that catches everything, does nothing and does not say why."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bot.judge.rules.flag import Flag, Rule
from bot.judge.rules.syntax import (
    Source,
    field_text,
    first_line,
    flat,
    lines_of,
    of_kind,
    parts,
    statements,
)

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_COMMENT = re.compile(r"(?:^|\s|[{}:;])(?:#|//|/\*)(?P<words>.*)")
_NO_REASON = re.compile(r"\W*(?:(?:noqa|pylint|pragma|type:|eslint|TODO|FIXME).*)?")
CLEANUP = re.compile(
    r"(?i)(?:\b|_)(?:a?close|unlink|remove|rm|rmtree|rmdir|kill|terminate|shutdown|disconnect"
    r"|destroy|dispose|cancel|abort|rollback|release|cleanup|stop|quit)(?:Sync|All)?\("
)


def find(source: Source) -> Iterator[Flag]:
    handlers = {"python": _python, "javascript": _javascript, "go": _go}[source.family]
    for handler, attempt in handlers(source):
        if not is_explained(source, handler) and not _is_cleanup(attempt):
            lines, scope = tuple(lines_of(handler)), source.scope(handler)
            yield Flag("swallowed-error", lines, flat(handler), scope, "", flat(attempt))


def is_explained(source: Source, node: SgNode) -> bool:
    """Whether a comment stands on the node's lines, or alone just above them."""
    lines = [source.lines[number - 1] for number in lines_of(node)]
    above = source.lines[first_line(node) - 2] if first_line(node) > 1 else ""
    if above.lstrip().startswith(("#", "//")):
        lines.append(above)
    comments = filter(None, map(_COMMENT.search, lines))
    return any(not _NO_REASON.fullmatch(comment["words"].strip()) for comment in comments)


def _is_cleanup(attempt: SgNode) -> bool:
    """Letting go of something is expected to fail when it is already gone."""
    return len(lines_of(attempt)) <= 4 and bool(CLEANUP.search(attempt.text()))


def _python(source: Source) -> Iterator[tuple[SgNode, SgNode]]:
    for clause in of_kind(source.root, "except_clause"):
        *caught, body = parts(clause) or [clause]
        is_broad = not caught or re.search(r"(?<![\w.])(?:Base)?Exception\b", caught[0].text())
        is_idle = all(step.text() in ("pass", "...", "continue") for step in statements(body))
        if is_broad and is_idle and (attempt := _body_of_try(clause)):
            yield clause, attempt


def _javascript(source: Source) -> Iterator[tuple[SgNode, SgNode]]:
    for clause in of_kind(source.root, "catch_clause"):
        if not statements(clause.field("body")) and (attempt := _body_of_try(clause)):
            yield clause, attempt
    for call in source.calls(r"\.catch$"):
        handler = call.argument(0)
        if handler and call.receiver and re.fullmatch(r"\{\s*\}", field_text(handler, "body")):
            yield handler, call.receiver


def _go(source: Source) -> Iterator[tuple[SgNode, SgNode]]:
    for check in of_kind(source.root, "if_statement"):
        if (
            re.fullmatch(r"\w*[eE]rr\w* *!= *nil", field_text(check, "condition"))
            and not statements(check.field("consequence"))
            and not check.field("alternative")
        ):
            yield check, check.field("initializer") or check.prev() or check
    for assignment in of_kind(source.root, "assignment_statement"):
        if re.fullmatch(r"_=\w*[eE]rr", flat(assignment)):
            yield assignment, assignment.prev() or assignment


def _body_of_try(clause: SgNode) -> SgNode | None:
    statement = clause.parent()
    return statement.field("body") if statement else None


RULE = Rule(
    find,
    {
        "python": r"(?:except\s*|Exception\b[^:]{0,200}):(?:\s|#.*+)*+(?:pass|\.\.\.|continue)",
        "javascript": r"catch\b[^\n{]{0,80}\{(?:\s|//[^\n]*+|/\*[^\n]*\*/)*+\}",
        "go": r"!= *nil *\{(?:\s|//[^\n]*+)*+\}|_ *= *\w*[eE]rr\b",
    },
    line_cue=r"except|pass|\.\.\.|continue|catch|[eE]rr|\}|//",
)
