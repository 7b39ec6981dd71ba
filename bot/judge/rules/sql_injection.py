"""A query that is built from text, and then run or handed on."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bot.judge.rules.flag import Flag, Rule
from bot.judge.rules.holes import HOLE, Hole, Piece, holes_in, injection, outline
from bot.judge.rules.syntax import Call, Source, call_at, entries, of_kind, parts
from bot.judge.rules.tracing import Tracer
from bot.judge.rules.trust import GUARD_CUE

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_TAKES_CLAUSE = (
    r"\.((and|or)?where(raw)?|having(raw)?|order(by)?(raw)?|groupbyraw|joins|literal|raw|(?-i:And|Or|Group))$"
    r"|^((sa|sqlalchemy|db)\.text|RawSQL)$"
)
_RUNS_SQL = (
    r"(?i)(exec|query|sql|raw|fetch|prepare|select|unsafe)\w*$|(^|\.)text$"
    rf"|\.(get|all|run|each|one|many|any|none|scalars?|getcontext|oneornone)$|{_TAKES_CLAUSE}"
)
_CLIENTS = r"(?i)sql|query|mariadb|clickhouse-client"
_LAUNCHERS = r"^(sudo|docker|podman|kubectl)$"
_REPORTS = re.compile(
    r"(?i)print(?:f|ln)?$|\blog|logger|console|debug|info$|warn|error|exception|echo|write$"
)
_STATEMENT = re.compile(
    r"(?:^|[;('\"\0\n]|-[ce])\s*(?:select\b.{1,4000}?\bfrom\b|(?-i:SELECT|CALL|DESCRIBE|USE|COPY|EXEC)\s|with\s.{1,200}?\bas\s*\("
    r"|(?:insert|replace)\s+(?:\w+\s+){0,2}into\b|update\s.{1,200}?\bset\b|delete\s+from\b"
    r"|(?:create|drop|alter|truncate)\s+(?:table|database|user|role|schema|index|view)\b"
    r"|set\s+(?:search_path|role|schema)\b|attach\s+database\b|pragma\s+\w|grant\s.{1,200}?\bto\b|show\s+(?:\w+\s+){1,2}(?:from|like)\b)",
    re.IGNORECASE | re.DOTALL,
)
_QUOTED_COMPARISON = (
    r"\b(?:(?:WHERE|where|AND|OR)\s+\(?[\w.\"`]+|(?:and|or)\s+\w+\.\w+)"
    r"\s*(?:[=<>]+|(?i:i?like|in\s*\())\s*'"
)
_PLAINLY_SQL = (
    rf"(?:{_QUOTED_COMPARISON}|\bVALUES ?\([^)]{{0,200}}'|\w I?LIKE '"
    r"|\b(?:FROM|SET) [^;]{1,300}?\bWHERE [\w.]+ ?= ?)"
)
_BEFORE_VALUE = re.compile(
    r"(?:[=<>]|\b(?:i?like|limit|offset|between|in\s*\(|values\s*\([^)]*|order\s+by))"
    r"\s*\\?['\"]?%*$",
    re.IGNORECASE,
)
_BEFORE_NAME = re.compile(
    r"^$|\b(?:from|into|update|(?<!alter )table|where|database|exists|group by|order by \S+"
    r"|describe|use)\s+[\"`]?$|table_info\($",
    re.IGNORECASE,
)
_FETCHES = re.compile(r"(?i)^(?:get|pop|read|join|[lr]?strip|trim|to|lower|upper|replace|param)")
_SCHEMA_CHANGES = re.compile(r"(?:^|/)(?:migrations?|migrate|alembic|seeds?)/")


def find(source: Source) -> Iterator[Flag]:
    if _SCHEMA_CHANGES.search(source.path):
        return
    tracer = Tracer(source)
    seen: set[SgNode | None] = set()
    for sink, holes in (*_run(source, tracer), *_handed_on(source, tracer)):
        # One string may pass several sinks, as in `execute(text(...))`.
        if not seen.issuperset(hole.joint or sink for hole in holes):
            seen.update(hole.joint or sink for hole in holes)
            yield from injection("sql-injection", source, sink, holes)


def _run(source: Source, tracer: Tracer) -> Iterator[tuple[SgNode, list[Hole]]]:
    for call in source.calls(f"{_CLIENTS}|{_LAUNCHERS}" if source.family == "shell" else _RUNS_SQL):
        if re.match(_LAUNCHERS, call.name) and not re.search(_CLIENTS, call.node.text()):
            continue
        takes_clause = re.search(_TAKES_CLAUSE, call.name, re.IGNORECASE) or (
            call.name == "text" and "sqlalchemy" in source.text
        )
        for position, given in enumerate(_texts_given_to(call, source)):
            pieces = tracer.pieces(given)
            text = outline(pieces)
            is_clause = takes_clause and position == 0 and _is_condition(given, text)
            if takes_clause and position == 0 and text == HOLE:
                yield call.node, [hole for hole in holes_in(pieces) if _is_request_text(hole, call)]
            elif is_clause or _STATEMENT.search(text):
                yield call.node, list(_open_holes(pieces))
                break


def _is_request_text(hole: Hole, call: Call) -> bool:
    """Elsewhere, a builder takes a lone value for a name or an object, and escapes it."""
    takes_text = call.method[:1].isupper() or "raw" in call.method.lower()
    return takes_text and hole.is_outside_text


def _is_condition(given: SgNode, text: str) -> bool:
    return bool(text.strip(HOLE)) and given.kind() not in ("object", "dictionary", "array")


def _handed_on(source: Source, tracer: Tracer) -> Iterator[tuple[SgNode, list[Hole]]]:
    """With no sink in sight, only a hole where SQL plainly takes a value is proof enough."""
    if source.family == "shell" or not re.search(_PLAINLY_SQL, source.text):
        return
    for function in of_kind(source.root, *source.language.functions):
        if not re.search(_PLAINLY_SQL, function.text()):
            continue
        for sink in of_kind(function, "return_statement", *source.language.calls):
            is_call = sink.kind() != "return_statement"
            for given in _texts_given_to(call_at(sink), source) if is_call else parts(sink):
                pieces = tracer.pieces(given)
                is_quoted = re.search(f"{_PLAINLY_SQL}%*{HOLE}", outline(pieces))
                if is_quoted and not _is_reported(sink, source):
                    yield sink, list(_open_holes(pieces))


def _is_reported(node: SgNode, source: Source) -> bool:
    calls = (outer for outer in (node, *node.ancestors()) if outer.kind() in source.language.calls)
    return any(_REPORTS.search(call_at(call).name) for call in calls)


def _texts_given_to(call: Call, source: Source) -> list[SgNode]:
    if source.family == "shell":
        statement = call.node.parent()
        if statement and statement.kind() == "redirected_statement":
            return [*call.arguments, *of_kind(statement, "heredoc_body")]
        if statement and statement.kind() == "pipeline":
            feeders = (step for step in parts(statement) if step.kind() == "command")
            return [word for step in feeders for word in call_at(step).arguments]
        return [
            *call.arguments,
            *(parts(r)[-1] for r in of_kind(call.node, "herestring_redirect") if parts(r)),
        ]
    if call.is_tagged_template:
        return []
    named = call.keywords | (entries(call.arguments[0]) if call.arguments else {})
    by_name = [named[key] for key in ("sql", "query", "text", "statement") if key in named]
    return by_name or call.arguments[: 3 if source.family == "go" else 2]


def _is_built(hole: Hole) -> bool:
    """Outside quotes, what a helper returns is as a rule a piece of SQL and not a bare value."""
    node = hole.node
    return node.kind() in ("call", "call_expression") and not _FETCHES.search(call_at(node).method)


def _open_holes(pieces: list[Piece]) -> Iterator[Hole]:
    """Values can be bound, so a hole for one is wrong. Names and clauses have to be spliced."""
    before = ""
    for piece in pieces:
        if isinstance(piece, Hole) and (
            piece.is_outside_text
            or before.count("'") % 2
            or (_BEFORE_VALUE.search(before[-200:]) and not _is_built(piece))
            or (piece.is_parameter and _BEFORE_NAME.search(before[-200:]))
        ):
            yield piece
        before += outline([piece])


_CUE = (
    r"(?i:\b(?:select\s|insert\s|update\s|delete\s+from|(?:drop|create|alter|truncate)\s+"
    r"(?:table|database|user|role|schema|index|view)|(?:attach|pragma|grant|show|search_path)\s)"
    r"|\.(?:\w*where|having|order|group|literal|raw)\w*\()|\.(?:And|Or)\("
    rf"|\b(?:text|RawSQL)\(f|\b(?:CALL|DESCRIBE|USE|COPY|EXEC) |{_PLAINLY_SQL}"
)
RULE = Rule(
    find,
    {"python": _CUE, "javascript": _CUE, "go": _CUE, "shell": r"sql|mariadb|clickhouse"},
    guard_cue=GUARD_CUE,
)
