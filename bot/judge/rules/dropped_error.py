"""A Go call whose error is thrown away."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from bot.judge.change import Hit
from bot.judge.rules.flag import Flag, Rule
from bot.judge.rules.handlers import is_cleanup, is_explained
from bot.judge.rules.syntax import Call, Source, first_line, flat, lines_of, of_kind, parts
from bot.judge.rules.versions import ChangedCode

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_ASSIGNMENTS = ("short_var_declaration", "assignment_statement")
_LEAVES = re.compile(r"(?m)\b(?:return$|goto )")
_OFTEN_FAILS = re.compile(
    r"(?:os|ioutil)\.(?:Open|OpenFile|Create|ReadFile|WriteFile|Rename)|(?:json|yaml|xml)\.Unmarshal"
    r"|json\.NewDecoder\(.*\)\.Decode|rows?\.Scan"
    r"|http\.(?:Get|Post)|sql\.Open|(?:\w+\.)*(?:db|DB|tx)\.(?:(?:Exec|Query)(?:Context)?|Commit)"
)


def _find(source: Source) -> Iterator[Flag]:
    for call in source.calls("."):
        is_dropped = _is_plainly_dropped(call) and _is_worth_asking(call, source)
        if is_dropped or _is_never_read(call, source):
            yield _flag(call, source)


def _find_in_tests(source: Source) -> Iterator[Flag]:
    """A test may discard errors on purpose, but one that it stores it meant to check."""
    for call in source.calls("."):
        if _is_never_read(call, source):
            yield _flag(call, source)


def _flag(call: Call, source: Source) -> Flag:
    line, scope = first_line(call.node), source.scope(call.node)
    return Flag("swallowed-error", (line,), flat(call.node), scope, call.name)


def no_longer_checked(files: Sequence[ChangedCode]) -> Iterator[Hit]:
    """Without types, the old version is the only proof that other calls return an error."""
    files = [file for file in files if file.language.family == "go"]
    for file in files:
        if file.is_test or not file.change.added or "err" not in file.removed_text:
            continue
        before, after = file.before, file.after
        unchecked = _checked(before) - _checked(after)
        for call in after.calls(".") if unchecked else ():
            scope = after.scope(call.node)
            if (
                first_line(call.node) in file.change.added
                and _error_target(call) in ("", "_")
                and unchecked[scope, call.name]
                and not _is_plainly_dropped(call)
                and _is_worth_asking(call, after)
                and not any(_stops_failing(call.method, other) for other in files)
            ):
                unchecked[scope, call.name] -= 1
                yield file.hit("swallowed-error", lines_of(call.node), flat(call.node), scope)


def _checked(source: Source) -> Counter[tuple[str, str]]:
    return Counter(
        (source.scope(call.node), call.name)
        for call in source.calls(".")
        if re.search(r"^err|Err$", _error_target(call) or "")
    )


def _error_target(call: Call) -> str | None:
    """Where the last result goes: a name, nowhere (""), or into some expression (None)."""
    holder = call.node.parent()
    if holder and holder.kind() in ("expression_statement", "go_statement"):
        return ""
    assignment = holder and holder.parent()
    if holder and assignment and holder == assignment.field("right") and len(parts(holder)) == 1:
        targets = assignment.field("left")
        if targets and assignment.kind() in _ASSIGNMENTS:
            return parts(targets)[-1].text()
    return None


def _is_plainly_dropped(call: Call) -> bool:
    is_statement = _error_target(call) == "" and not call.method.startswith(("Exec", "Query"))
    return (is_statement or _error_target(call) == "_") and bool(_OFTEN_FAILS.fullmatch(call.name))


def _is_never_read(call: Call, source: Source) -> bool:
    """The error is stored, and then overwritten or left behind before anything looks at it."""
    ancestors = call.node.ancestors()
    if _error_target(call) != "err" or ancestors[2].kind() not in ("statement_list", "block"):
        return False
    assignment = ancestors[1]
    for later in assignment.next_all():
        mention = later.find(kind="identifier", regex="^err$")
        writer = mention and _assignment_to(mention)
        if writer and _mentions_error(writer.field("right")):
            return False
        if writer == later:
            return True
        is_shadowed = writer and writer.kind() == "short_var_declaration"
        if (mention and not is_shadowed) or _LEAVES.search(later.text()):
            return False
    # The block ends. Only an outer variable, or a deferred function, can still carry the error.
    own = (
        step
        for step in (assignment, *assignment.prev_all())
        if step.kind() == "short_var_declaration"
    )
    functions = source.functions_around(assignment)
    return any(_mentions_error(step.field("left")) for step in own) and not any(
        _mentions_error(step)
        for function in functions
        for step in of_kind(function, "defer_statement")
    )


def _assignment_to(name: SgNode) -> SgNode | None:
    targets, statement = name.ancestors()[:2]
    return (
        statement
        if statement.kind() in _ASSIGNMENTS and statement.field("left") == targets
        else None
    )


def _mentions_error(node: SgNode | None) -> bool:
    return bool(node and node.find(kind="identifier", regex="^err$"))


def _is_worth_asking(call: Call, source: Source) -> bool:
    return not is_cleanup(call.node) and not is_explained(source, call.node)


def _returns_error(name: str, text: str) -> bool:
    return bool(re.search(rf"func (?:\(.*\) )?{re.escape(name)}\(.*\berror\)? *\{{", text))


def _stops_failing(name: str, file: ChangedCode) -> bool:
    return _returns_error(name, file.removed_text) and not _returns_error(name, file.change.after)


_CUE = r"\b(?:_|err) *:?=|\.(?:Unmarshal|Decode|WriteFile|Rename|Scan|Commit)"
RULE = Rule(_find, {"go": _CUE}, line_cue=_CUE, guard_cue=r"\berr\b", in_imports=False)
TEST_RULE = replace(RULE, find=_find_in_tests, for_tests=True)
