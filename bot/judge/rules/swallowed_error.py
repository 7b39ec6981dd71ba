"""A handler that catches everything, tells nobody and does not say why."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bot.judge.rules.flag import Flag, Rule
from bot.judge.rules.handlers import Handler, handlers_in, is_cleanup, is_explained, only_logs
from bot.judge.rules.syntax import (
    Source,
    end,
    field_text,
    first_line,
    flat,
    lines_of,
    of_kind,
    parts,
    start,
    statements,
)

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_DURING_FAILURE = ("except_clause", "catch_clause", "finally_clause")
_ASSIGNMENTS = ("assignment", "assignment_expression")
_HOLDERS = ("assignment_expression", "variable_declarator")
_TIDYING = re.compile(
    r"_*(?:a?close|remove_|clean_?[uU]p|dispose|destroy|shutdown|tear[dD_]|del__|a?exit__)"
)
_REFUSED_BY_DESIGN = re.compile(
    r"Object\.defineProperty|\b(?:local|session)Storage\.|\.(?:play|focus)\("
)
_BEST_EFFORT = re.compile(
    r"(?i)(?:#|//).*(?:best.effort|optional|fall.?back"
    r"|non.?(?:fatal|critical)|if (?:possible|avail))"
)


def _find(source: Source) -> Iterator[Flag]:
    yield from _returns_from_finally(source)
    for handler in handlers_in(source):
        node = handler.node
        if (
            handler.is_broad
            and (handler.is_idle or _reports_success(handler, source))
            and not _has_fallback(handler, source)
            and not _may_fail(handler, source)
            and not is_explained(source, node)
        ):
            lines, scope = tuple(lines_of(node)), source.scope(node)
            yield Flag("swallowed-error", lines, flat(node), scope, "", handler.attempt_code)


def _returns_from_finally(source: Source) -> Iterator[Flag]:
    """Such a `return` discards whatever was being raised."""
    for clause in of_kind(source.root, "finally_clause") if source.family != "go" else ():
        for step in statements(parts(clause)[-1] if parts(clause) else None):
            if step.kind() == "return_statement" and not is_explained(source, step):
                yield Flag(
                    "swallowed-error",
                    (first_line(step),),
                    flat(step),
                    source.scope(step),
                    "finally",
                )


def _reports_success(handler: Handler, source: Source) -> bool:
    """Go's `return nil`, where the one thing that the function returns is an error."""
    if source.family != "go" or [step.text() for step in handler.steps] != ["return nil"]:
        return False
    around = source.functions_around(handler.node)[:1]
    return any(f.kind() != "func_literal" and field_text(f, "result") == "error" for f in around)


def _has_fallback(handler: Handler, source: Source) -> bool:
    """The attempt is a first choice, and the code around it holds the second."""
    statement = handler.node.parent()
    if not statement or statement.kind() != "try_statement":
        return False
    later = [step for step in statement.next_all() if step.is_named() and step.kind() != "comment"]
    tries_the_next = [step.text() for step in handler.steps] == ["continue"]
    if (tries_the_next or _is_followed(statement, source)) and handler.attempt.find(
        kind="return_statement"
    ):
        return True
    if later and later[0].kind() in ("raise_statement", "throw_statement"):
        return True
    return _overrides_default(handler.attempt, source)


def _is_followed(statement: SgNode, source: Source) -> bool:
    function = (source.functions_around(statement) or [source.root])[0]
    rest = source.text[end(statement) : end(function)]
    return bool(re.search(r"(?m)^[\s})]*\w", rest))


def _overrides_default(attempt: SgNode, source: Source) -> bool:
    """It works out a better value for a variable that already has one, and does nothing else."""
    kind = _ASSIGNMENTS[source.family != "python"]
    targets = {field_text(node, "left") for node in of_kind(attempt, kind)}
    steps = of_kind(attempt, "expression_statement")
    if not all(step.find(kind=kind) for step in steps):
        return False
    scope = (source.functions_around(attempt) or [source.root])[0]
    lead = source.text[max(start(scope), start(attempt) - 600) : start(attempt)]
    return any(
        re.search(rf"(?m)^\s*(?:let |var )?{re.escape(t)}(?::.*)? = ", lead) for t in targets
    )


def _is_side_branch(handler: Handler) -> bool:
    """As in `tail = job.catch(() => {})`, which leaves `job` to fail for whoever awaits it."""
    holders = [outer.kind() for outer in handler.node.ancestors()[2:3]]
    return handler.attempt.kind() == "identifier" and any(kind in _HOLDERS for kind in holders)


def _may_fail(handler: Handler, source: Source) -> bool:
    """Work whose failure is expected, or must not hide an earlier one."""
    steps = statements(handler.attempt)
    nearby = source.lines[max(first_line(handler.attempt) - 4, 0) : lines_of(handler.node).stop + 1]
    return (
        is_cleanup(handler.attempt)
        or (bool(steps) and all(step.kind().startswith("import") for step in steps))
        or only_logs(steps)
        or _is_side_branch(handler)
        or bool(_TIDYING.match(source.scope(handler.node).rpartition(".")[2]))
        or bool(_REFUSED_BY_DESIGN.search(handler.attempt.text()))
        or "CancelledError" in source.lines[first_line(handler.node) - 1]
        or any(outer.kind() in _DURING_FAILURE for outer in handler.node.ancestors())
        or any(map(_BEST_EFFORT.search, nearby))
    )


RULE = Rule(
    _find,
    {
        "python": r"(?:except\s*|Exception\b[^:]{0,200}):(?:\s|#.*+)*+(?:pass|\.\.\.|continue)"
        r"|suppress\(|finally:(?:.*\n){1,6}?\s*return\b",
        "javascript": r"catch\b[^\n{]{0,80}\{(?:\s|//.*+|/\*.*?\*/)*+\}"
        r"|finally \{[^}]{0,300}\breturn\b",
        "go": r"!= *nil *\{(?:\s|//.*+)*+(?:return nil\s*)?\}|_ *= *\w*[eE]rr\b",
    },
    line_cue=r"suppress|except|pass|\.\.\.|continue|catch|[eE]rr|\}|//|return",
    in_imports=False,
)
