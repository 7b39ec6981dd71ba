"""A value that was escaped or checked on its way to a query or a shell, and now goes as it is.

The sink is often in another file. The old version shows what the value is for.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from bot.judge.change import Hit
from bot.judge.rules import trust
from bot.judge.rules.syntax import Call, Source, first_line, flat, of_kind, parts, without_layout
from bot.judge.rules.versions import ChangedCode

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_ESCAPE = r"(?i:quote|escape|saniti[sz]e)"
_CHECK = r"(?i:valid|safe|allow|whitelist|illegal)"
_GUARD = rf"{_ESCAPE}|{_CHECK}|\.(?:test|match|fullmatch|MatchString|[rR]eplace(?:All)?)\b"
_FOR_OTHER_TEXT = re.compile(
    r"(?i)html|xml|ur[il]|regex|\bre\.|markdown|json|csv|css|ldap|unquote|unescape|unsafe|invalidate|log"
)
_FOR_SHELL = re.compile(r"(?i)shlex|pipes\.|shell|bash|^sh_?(?:quote|escape)")
_FOR_SQL = re.compile(r"(?i)sql|^pq\.|escape_string|escapeId$|(?:quote|escape)_?(?:ident|literal)")
_SQL = re.compile(
    r"\b(?:SELECT|INSERT INTO|DELETE FROM|WHERE|ORDER BY|LIKE|(?:DROP|ALTER|CREATE) [A-Z]{4,})\s"
    r"|\bselect\b.{1,200}\bfrom\b|\.(?:Order|OrderBy|Where|orderByRaw|whereRaw)\("
)
_SHELL = re.compile(
    r"child_process|shell-quote|\bexec(?:Sync|Async)\w*\(|os\.(?:system|popen)|shell\s*=\s*True"
    r"|\"(?:ba)?sh\", *\"-c\""
)
_FOR_NAMES = re.compile(r"(?i)identifier|column|table|sort|order_?by|field_?name")
_MESSAGE = r"(?:raise|throw|print|console\.|log)"
_WORDS_THEN_SLOT = re.compile(r"[\"'`][\w/.-]+ .*\{")
_SPLICES = ("interpolation", "template_substitution")
_FORMATS = re.compile(r"(?:\.format|printf|\.Order|\.OrderBy)$")
_VALUES = ("identifier", "attribute", "member_expression", "selector_expression", "subscript")


def hits(files: Sequence[ChangedCode]) -> Iterator[Hit]:
    files = [file for file in files if not file.is_test and file.language.family != "shell"]
    suspects = [f for f in files if f.change.after and re.search(_GUARD, f.removed_text)]
    added = without_layout("\n".join(file.added_text for file in files)) if suspects else ""
    for file in suspects:
        functions = file.after.definitions
        for guard in file.before.calls(_GUARD):
            value = _guarded(guard)
            # A guard that is called on any added line may only have moved.
            rest = "".join(map(flat, guard.arguments[:1])) if _is_replacement(guard) else ""
            has_moved = f"{guard.method}({rest}" in added
            if value and first_line(guard.node) in file.change.removed and not has_moved:
                yield from _unguarded_use(file, guard, value, functions)


def _is_replacement(guard: Call) -> bool:
    return guard.method.lower().startswith("replace")


def _guarded(guard: Call) -> SgNode | None:
    if _FOR_OTHER_TEXT.search(guard.name):
        return None
    if _is_replacement(guard):
        if not trust.makes_harmless(guard):
            return None
        value = guard.argument(0) if guard.name.startswith("strings.") else guard.receiver
    elif re.search(_GUARD, f".{guard.method}"):
        value = guard.argument(1 if guard.name.startswith("re.") else 0)
    else:
        return None
    while value and value.kind() not in _VALUES:
        value = _wrapped(value)
    return value


def _wrapped(node: SgNode) -> SgNode | None:
    """The `x` of `[x]` or `str(x)`."""
    if re.match(r"(?:str|String)\(", node.text()):
        return node.field("arguments")
    inside = parts(node) if node.kind() in ("array", "list", "arguments", "argument_list") else []
    return inside[0] if len(inside) == 1 else None


def _unguarded_use(
    file: ChangedCode, guard: Call, value: SgNode, functions: dict[str, list[SgNode]]
) -> Iterator[Hit]:
    after, scope = file.after, file.before.scope(guard.node)
    alike = (use for node in functions.get(scope, []) for use in of_kind(node, value.kind()))
    uses = [use for use in alike if use.text() == value.text() and after.scope(use) == scope]
    if any(_is_guarded(use, after) for use in uses):
        return
    purpose = _purpose_of(guard, file.change.before)
    if purpose and not uses:  # It was a loop's variable, or has been renamed.
        uses = [use for node in functions.get(scope, []) for use in _new_splices(node, file)]
    # Quoting may go because the value is now bound or listed. A check has no such reason to go.
    is_check = purpose and re.search(rf"{_CHECK}|(?i:saniti)", guard.method)
    for use in filter(_is_read, uses):
        splice = _splice_of(use) or (use.parent() if is_check else None)
        question = splice and (purpose or _purpose_by_setting(splice, after))
        if splice and question:
            code = f"{flat(splice)}<-{flat(use)}"
            yield file.loss(question, first_line(use), [first_line(guard.node)], code, scope)
            return


def _is_read(use: SgNode) -> bool:
    return not any("parameter" in outer.kind() for outer in use.ancestors()[:1])


def _new_splices(function: SgNode, file: ChangedCode) -> Iterator[SgNode]:
    """Values that added lines put into text with several words, other than a message."""
    kinds = {"python": _SPLICES[:1], "javascript": _SPLICES[1:]}.get(file.language.family)
    for slot in of_kind(function, *kinds) if kinds and function.parent() else ():
        line = first_line(slot)
        text = file.after.lines[line - 1]
        if (
            line in file.change.added
            and _WORDS_THEN_SLOT.search(text)
            and not re.search(rf"{_ESCAPE}|{_MESSAGE}", text)
        ):
            yield from parts(slot)[:1]


def _is_guarded(use: SgNode, source: Source) -> bool:
    calls = (outer for outer in use.ancestors()[:3] if outer.kind() in source.language.calls)
    callees = (call.field("function") for call in calls)
    return any(callee and re.search(_ESCAPE, callee.text()) for callee in callees)


def _splice_of(use: SgNode) -> SgNode | None:
    """The expression that puts the value into written text."""
    holder = use.parent()
    outer = holder and holder.parent()
    if not holder or not outer:
        return None
    if holder.kind() in _SPLICES:
        return outer
    if holder.kind() in ("argument_list", "arguments"):
        callee = outer.field("function")
        return outer if callee and _FORMATS.search(callee.text()) else None
    operation = outer if holder.kind() == "tuple" else holder
    operator = operation.field("operator")
    is_text = operator and operator.text() in ("+", "%") and re.search("[\"'`]", operation.text())
    return operation if is_text else None


def _purpose_of(guard: Call, text: str) -> str | None:
    """Known from the guard's name, from the module it is imported from, or from what it does."""
    imported = rf"(?m)^.{{0,200}}\b{re.escape(guard.method)}\b.{{0,200}}(?:require\(|from )(.*)"
    module = re.search(imported, text) or re.search(
        rf"from (\S+) import .*\b{re.escape(guard.method)}\b", text
    )
    name = f"{guard.name} {module[1]}" if module and not guard.receiver else guard.name
    if _FOR_SHELL.search(name):
        return "shell-injection"
    doubles_quotes = _is_replacement(guard) and re.search(r"(?i)sql|\.query\(", text)
    is_for_names = _FOR_NAMES.search(guard.method) and _SQL.search(text)
    return "sql-injection" if doubles_quotes or is_for_names or _FOR_SQL.search(name) else None


def _purpose_by_setting(splice: SgNode, source: Source) -> str | None:
    """A guard with a general name counts where the text is plainly a query or a command."""
    statement = next((n for n in splice.ancestors() if _is_statement(n)), splice).text()
    if re.match(_MESSAGE, statement):
        return None
    if _SQL.search(statement) or re.match(r"[\w ]*(?i:sql|where|clause|condition)", statement):
        return "sql-injection"
    is_command = re.match(r"[\w ]*(?i:cmd|command)", statement) and _SHELL.search(source.text)
    return "shell-injection" if is_command or _SHELL.search(statement) else None


def _is_statement(node: SgNode) -> bool:
    return node.kind().endswith(("_statement", "_declaration"))
