"""The places where a file deals with an error, in one shape for every language."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING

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
_CLEANUP = re.compile(
    r"(?i)(?:\b|_|And)(?:a?close|unlink|remove|rm|rmtree|rmdir|kill|terminate|shutdown|disconnect"
    r"|destroy|dispose|cancel|abort|rollback|release|cleanup|stop|quit|flush"
    r"|un(?:register|observe|subscribe|watch|lock)|clear)(?:d|(?-i:[A-Z])\w*)?\("
)
_LOGS = re.compile(r"(?:await )?(?:self\.|this\.)?_?(?:log(?:ger|ging)?\.|console\.|print\()")
_SETS = re.compile(r"(?:const |let |var )?[\w.]+ = ")
PASSES_ON = re.compile(
    r"\b(?:raise|throw|panic|reject|exit|abort)\b|\.(?:Fatal|Panic|Exit)|\breturn\b.*(?:[eE]rr|\be\b)"
    r"|\b(?:next|done|cb|callback)\(\w|\.status\([45]"
)
REPORTS = re.compile(r"(?i)\b_?(?:s?log\w*|print\w*|console|warn\w*|debug|traceback)[.( ]|\.Print")


class Response(IntEnum):
    """How much a handler makes of a failure."""

    NONE = 0
    UNKNOWN = 1
    """It calls something, which may be the project's own way to report or to raise."""
    REPORTS = 2
    PASSES_ON = 3


@dataclass(frozen=True)
class Handler:
    node: SgNode
    attempt: SgNode
    """The code whose failure it handles."""
    steps: list[SgNode]
    caught: str = ""
    """The kinds of error it is limited to, if any."""

    @property
    def is_broad(self) -> bool:
        return not self.caught

    @property
    def is_idle(self) -> bool:
        idle = ("pass", "...", "continue") if self.node.kind() == "except_clause" else ()
        return all(step.text() in idle for step in self.steps)

    @cached_property
    def response(self) -> Response:
        code = "\n".join(step.text() for step in self.steps)
        if PASSES_ON.search(code):
            return Response.PASSES_ON
        if REPORTS.search(code):
            return Response.REPORTS
        return Response.UNKNOWN if re.search(r"\w\(|\be\b|(?i:err|exc)", code) else Response.NONE

    @property
    def only_whispers(self) -> bool:
        """Its one trace is a debug line, which nobody sees in production."""
        return bool(self.steps) and all(
            re.match(r"[\w.]*\b(?i:debug|trace)f?\(", s.text()) for s in self.steps
        )

    @cached_property
    def uses_error(self) -> bool:
        name = re.search(r"^[^\n{]*?(?:\bas (\w+):|catch ?\((\w+)|(\w+) != nil)", self.node.text())
        word = next(filter(None, name.groups())) if name else "err|error|e"
        uses = rf"\b(?:{word}|exception|exc_info|traceback|sys\.exc_\w+)\b|\braise\b|^return$"
        return any(
            re.search(uses, re.sub(r'(?<!f)"[^"\n{]*"', "", step.text())) for step in self.steps
        )

    @cached_property
    def code(self) -> str:
        return f"{self.caught}:{';'.join(map(flat, self.steps))}"

    @cached_property
    def attempt_code(self) -> str:
        return flat(self.attempt)

    @property
    def first_call(self) -> str:
        found = re.search(r"[\w.]{1,80}\(", self.attempt_code)
        return found[0] if found else ""


def handlers_in(source: Source) -> Iterator[Handler]:
    return {"python": _python, "javascript": _javascript, "go": _go}[source.family](source)


def is_explained(source: Source, node: SgNode) -> bool:
    """Whether a comment stands on the node's lines, or alone just above them."""
    lines = [source.lines[number - 1] for number in lines_of(node)]
    above = source.lines[first_line(node) - 2] if first_line(node) > 1 else ""
    if above.lstrip().startswith(("#", "//")):
        lines.append(above)
    comments = filter(None, map(_COMMENT.search, lines))
    return any(not _NO_REASON.fullmatch(comment["words"].strip()) for comment in comments)


def only_logs(steps: list[SgNode]) -> bool:
    return bool(steps) and all(_LOGS.match(step.text()) for step in steps)


def is_cleanup(attempt: SgNode) -> bool:
    """Letting go of something is expected to fail when it is already gone."""
    steps = statements(attempt) if attempt.kind().endswith("block") else [attempt]
    steps = [step for step in steps if not _SETS.match(step.text())] or steps
    return bool(steps) and all(_CLEANUP.search(step.text()) for step in steps)


def _python(source: Source) -> Iterator[Handler]:
    for clause in of_kind(source.root, "except_clause"):
        *caught, body = parts(clause) or [clause]
        is_broad = not caught or re.search(r"(?<![\w.])(?:Base)?Exception\b", caught[0].text())
        if attempt := _body_of_try(clause):
            kinds = "" if is_broad else re.sub(r"\s+as\s+\w+$", "", caught[0].text())
            yield Handler(clause, attempt, statements(body), kinds)

    for call in source.calls(r"^(contextlib\.)?suppress$"):
        block = next((n for n in call.node.ancestors() if n.kind() == "with_statement"), None)
        attempt = block and block.field("body")
        if attempt and any(a.text() in ("Exception", "BaseException") for a in call.arguments):
            yield Handler(call.node, attempt, [])


def _javascript(source: Source) -> Iterator[Handler]:
    for clause in of_kind(source.root, "catch_clause"):
        if attempt := _body_of_try(clause):
            yield Handler(clause, attempt, statements(clause.field("body")))
    for call in source.calls(r"\.catch$"):
        callback = call.argument(0)
        body = callback and callback.field("body")
        if callback and body and call.receiver:
            steps = statements(body) if body.kind() == "statement_block" else [body]
            yield Handler(callback, call.receiver, steps)
        elif callback and call.receiver and callback.text().startswith("console."):
            yield Handler(callback, call.receiver, [callback])
    for call in source.calls(r"\.(on|once|then)$"):
        first, callback = call.argument(0), call.argument(1)
        body = callback and callback.field("body")
        is_for_errors = first and (call.method == "then" or first.text()[1:-1] == "error")
        if callback and body and call.receiver and is_for_errors:
            steps = statements(body) if body.kind() == "statement_block" else [body]
            yield Handler(callback, call.receiver, steps, caught=call.method)


def _go(source: Source) -> Iterator[Handler]:
    for check in of_kind(source.root, "if_statement"):
        is_check = re.fullmatch(r"\w*[eE]rr\w* *!= *nil", field_text(check, "condition"))
        if is_check and not check.field("alternative"):
            attempt = check.field("initializer") or _statement_before(check)
            yield Handler(check, attempt, statements(check.field("consequence")))
    for assignment in of_kind(source.root, "assignment_statement"):
        if re.fullmatch(r"_ *= *\w*[eE]rr", assignment.text()):
            yield Handler(assignment, _statement_before(assignment), [])


def _statement_before(node: SgNode) -> SgNode:
    earlier = node.prev()
    while earlier and (not earlier.is_named() or earlier.kind() == "comment"):
        earlier = earlier.prev()
    return earlier or node


def _body_of_try(clause: SgNode) -> SgNode | None:
    statement = clause.parent()
    return statement.field("body") if statement else None
