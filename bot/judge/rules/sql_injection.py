"""A query that is built from text and then run."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bot.judge.rules.flag import Flag, Rule
from bot.judge.rules.syntax import Call, Source, entries, of_kind
from bot.judge.rules.tracing import HOLE, Hole, Piece, Tracer, injection, outline

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_RUNS_SQL = (
    r"(?i)(exec|query|sql|raw|fetch|prepare|select)\w*$"
    r"|\.(get|all|run|each|one|many|any|none|scalars?|getcontext|oneornone)$|(^|\.)text$"
)
_TAKES_CLAUSE = r"(?i)\.((and|or)?where(raw)?|having(raw)?|order(by)?(raw)?|joins|literal|raw)$"
_CLIENTS = r"(^|/)(psql|mysql|mariadb|sqlite3?|sqlcmd|clickhouse-client)$"
_STATEMENT = re.compile(
    r"(?:^|[;('\"]|-[ce])\s*(?:select\b.{1,2000}?\bfrom\b|(?-i:SELECT)\s|with\s.{1,200}?\bas\s*\("
    r"|(?:insert|replace)\s+(?:\w+\s+){0,2}into\b|update\s.{1,200}?\bset\b|delete\s+from\b"
    r"|(?:create|drop|alter|truncate)\s+(?:table|database|user|role|schema)\b)",
    re.IGNORECASE | re.DOTALL,
)
_BEFORE_VALUE = re.compile(
    r"(?:[=<>]|\b(?:i?like|limit|offset|between|in\s*\(|values\s*\([^)]*|order\s+by))"
    r"\s*\\?['\"]?%*$",
    re.IGNORECASE,
)
_BEFORE_NAME = re.compile(r"\b(?:from|into|update|table|where)\s+$", re.IGNORECASE)
_SCHEMA_CHANGES = re.compile(r"(?:^|/)(?:migrations?|migrate|alembic|seeds?)/")


def find(source: Source) -> Iterator[Flag]:
    if _SCHEMA_CHANGES.search(source.path):
        return
    tracer = Tracer(source)
    seen: set[SgNode] = set()
    for call in source.calls(_CLIENTS if source.family == "shell" else _sinks()):
        for pieces in map(tracer.pieces, _texts_given_to(call, source)):
            if _is_sql(call, outline(pieces)) and (holes := list(_open_holes(pieces))):
                # In `execute(text(...))` both calls see the same holes.
                places = {(*hole.through, hole.node)[-2:][0] for hole in holes}
                if not places <= seen:
                    yield injection("sql-injection", source, call, holes)
                seen |= places
                break


def _sinks() -> str:
    return f"{_RUNS_SQL}|{_TAKES_CLAUSE.removeprefix('(?i)')}"


def _texts_given_to(call: Call, source: Source) -> list[SgNode]:
    if source.family == "shell":
        statement = call.node.parent()
        if statement and statement.kind() == "redirected_statement":
            return [*call.arguments, *of_kind(statement, "heredoc_body")]
        return call.arguments
    if call.arguments and call.arguments[0] == call.node.field("arguments"):
        return []  # A tagged template binds its values.
    named = call.keywords | (entries(call.arguments[0]) if call.arguments else {})
    by_name = [named[key] for key in ("sql", "query", "text", "statement") if key in named]
    return by_name or call.arguments[: 3 if source.family == "go" else 2]


def _is_sql(call: Call, text: str) -> bool:
    if _STATEMENT.search(text):
        return True
    return bool(re.search(_TAKES_CLAUSE, call.name) and text.strip(HOLE))


def _open_holes(pieces: list[Piece]) -> Iterator[Hole]:
    """Values can be bound, so a hole for one is wrong. Names and clauses have to be spliced."""
    before = ""
    for piece in pieces:
        if isinstance(piece, Hole) and (
            piece.is_outside_text
            or before.count("'") % 2
            or _BEFORE_VALUE.search(before[-200:])
            or (piece.is_parameter and _BEFORE_NAME.search(before[-200:]))
        ):
            yield piece
        before += outline([piece])


_CUE = (
    r"(?i)\b(?:select\s|insert\s|update\s|delete\s+from|(?:drop|create|alter|truncate)\s+"
    r"(?:table|database|user|role|schema))|\.(?:\w*where|having|order|literal|raw)\w*\("
)
RULE = Rule(
    find,
    {"python": _CUE, "javascript": _CUE, "go": _CUE, "shell": r"sql|mariadb|clickhouse"},
)
