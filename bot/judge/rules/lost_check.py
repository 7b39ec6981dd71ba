"""A test for failure that is taken away, while the step that can fail stays."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from bot.judge.change import Hit
from bot.judge.rules.handlers import PASSES_ON, REPORTS, is_cleanup, is_explained
from bot.judge.rules.syntax import Call, Source, field_text, first_line, flat, lines_of, of_kind
from bot.judge.rules.versions import ChangedCode

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_FAILED = re.compile(
    r"^\(?(?:err|error)(?:!=nil)?\)?$|^\(?\w+\.(?:error|errors)\)?$|(?:!|not)\w+\.(?:ok|success)\b"
    r"|\.(?:StatusCode|status_?[cC]ode|status|returncode|exit_?[cC]ode)(?:!==?|>=?)(?:\d|http\.)"
)
_RAISES = r"\.(raise_for_status|check_returncode)$"
_CUE = re.compile(r"(?i)err|\.ok\b|success|status|returncode|exit_?code|check=True")


def hits(files: Sequence[ChangedCode]) -> Iterator[Hit]:
    files = [file for file in files if not file.is_test and file.language.family != "shell"]
    for file in files:
        if not file.change.after or not _CUE.search(file.removed_text):
            continue
        for check, subject in _checks(file.before):
            if not file.change.removed.issuperset(lines_of(check)[:-1] or lines_of(check)):
                continue
            scope = file.before.scope(check)
            for function in file.after.definitions.get(scope, []) if scope else ():
                step = _surviving(subject, function, file)
                if step and not _is_replaced(function, file):
                    yield file.loss(
                        "swallowed-error", first_line(step), lines_of(check), flat(check), scope
                    )
                    break
        yield from _no_longer_raising(file)
        yield from _deaf_callbacks(file)


def _checks(source: Source) -> Iterator[tuple[SgNode, SgNode]]:
    """Each check, with the step before it or the callback that is handed the error."""
    checks = [
        check
        for check in of_kind(source.root, "if_statement")
        if _FAILED.search(re.sub(r"\s", "", field_text(check, "condition")))
        and not check.field("alternative")
        and any(sign.search(field_text(check, "consequence")) for sign in (PASSES_ON, REPORTS))
    ]
    checks += filter(None, (call.node.parent() for call in source.calls(_RAISES)))
    for check in checks:
        opening = field_text(check, "initializer")
        name = re.search(r"(?!not\b)\b\w+", field_text(check, "condition") or check.text())
        if (opening and ".Err()" not in opening) or not name:
            continue
        earlier = (
            step for step in check.prev_all() if step.is_named() and step.kind() != "comment"
        )
        source_of = (
            step for step in earlier if opening or re.search(rf"\b{name[0]}\b", step.text())
        )
        around = source.functions_around(check)[:1]
        given = (
            f.field("parameters")
            for f in around
            if re.match(rf"\({name[0]}\b", field_text(f, "parameters"))
        )
        if subject := next(source_of, None) or next(given, None):
            yield check, subject


def _surviving(subject: SgNode, function: SgNode, file: ChangedCode) -> SgNode | None:
    """The same step, unless the old function had a second one that this may be."""
    code = flat(subject)
    same = [node for node in of_kind(function, subject.kind()) if flat(node) == code]
    old = file.before.definitions.get(file.before.scope(subject), [])
    return (
        same[0]
        if same and sum(flat(f).count(code) for f in old) <= flat(function).count(code)
        else None
    )


def _is_replaced(function: SgNode, file: ChangedCode) -> bool:
    """New lines that call something or speak of failure may do the same job."""
    added = (
        file.after.lines[number - 1]
        for number in file.change.added.intersection(lines_of(function))
    )
    return any(
        _CUE.search(line) or re.search(r"(?i)check|assert|ensure|handle|throw|raise", line)
        for line in added
    )


def _no_longer_raising(file: ChangedCode) -> Iterator[Hit]:
    """`subprocess.run` that loses `check=True`, with nobody looking at the result."""
    if "check=True" not in file.removed_text:
        return
    checked = {
        _command(call) for call in file.before.calls(r"\brun$") if "check=True" in flat(call.node)
    }
    for call in file.after.calls(r"\brun$"):
        holder = call.node.parent()
        is_unread = holder and holder.kind() == "expression_statement"
        is_touched = not file.change.added.isdisjoint(lines_of(call.node))
        if (
            is_unread
            and is_touched
            and "check=True" not in flat(call.node)
            and _command(call) in checked
            and not is_cleanup(call.node)
            and not is_explained(file.after, call.node)
        ):
            yield file.hit(
                "swallowed-error", lines_of(call.node), flat(call.node), file.after.scope(call.node)
            )


def _deaf_callbacks(file: ChangedCode) -> Iterator[Hit]:
    """An error-first callback that used to look at its error."""
    if file.language.family != "javascript" or not re.search(r"\berr", file.removed_text):
        return
    heeded = Counter(place for place, _, is_heeded in _callbacks(file.before) if is_heeded)
    present = list(_callbacks(file.after))
    heeded -= Counter(place for place, _, is_heeded in present if is_heeded)
    deaf = Counter(place for place, _, is_heeded in present if not is_heeded)
    deaf -= Counter(place for place, _, is_heeded in _callbacks(file.before) if not is_heeded)
    for place, call, is_heeded in present:
        if not is_heeded and heeded[place] and deaf[place] and not is_cleanup(call.node):
            deaf[place] -= 1
            yield file.hit("swallowed-error", [first_line(call.arguments[-1])], place[1], place[0])


def _callbacks(source: Source) -> Iterator[tuple[tuple[str, str], Call, bool]]:
    for call in source.calls("."):
        callback = call.argument(len(call.arguments) - 1) if call.arguments else None
        if callback and callback.kind() in source.language.functions and call.method != "catch":
            given = field_text(callback, "parameters") or field_text(callback, "parameter")
            name = re.match(r"\(?(err|error)\b", given)
            is_heeded = name and re.search(rf"\b{name[1]}\b", field_text(callback, "body"))
            code = call.name + ",".join(map(flat, call.arguments[:-1]))
            yield (source.scope(call.node), code), call, bool(is_heeded)


def _command(call: Call) -> str:
    return "".join(map(flat, call.arguments))
