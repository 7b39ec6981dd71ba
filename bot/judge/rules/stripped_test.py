"""A test that is still there, and checks less than it did."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bot.judge.change import Hit
from bot.judge.rules.syntax import (
    Source,
    field_text,
    first_line,
    flat,
    lines_of,
    of_kind,
    without_layout,
)
from bot.judge.rules.versions import ChangedCode, ChangedFile

if TYPE_CHECKING:
    from ast_grep_py import SgNode

MOST_THINNED = 5
"""When more tests than this each lose only some assertions, it is taken for a clean-up."""

_CUE = re.compile(
    r"(?i)assert|expect|should|raises|warns|require\.|fail|equal|test|\bit\(|\b[tb]\.\w"
)
_ASSERTS = {
    "python": r"(^|\.)_?assert\w*(\.\w+)?$|^(pytest\.)?(raises|warns|fail)$|^self\.fail$",
    "javascript": (
        r"^(expect|assert|should|ok|equal|(deep|strict|not)\w*Equal)\b|\.(should|expect|assert)\b"
        r"|^t\.(is|ok|not\w*|true|false|same|match|error|\w*[eE]qual|throws\w*|rejects)$"
    ),
    "go": r"^(assert|require)\w*\b|^[tb]\.(Error|Fatal|Fail)\w*$|^(s|suite)\.(Equal|True|NoError)"
    r"|^Expect\(",
}
_ALWAYS_TRUE = re.compile(
    r"assert(?:True|1)(?:,.*)?|(?:self\.assertTrue|assert(?:\.ok|\.True)?)\((?:t,)?[tT]rue\)"
    r"|expect\((?:true|1)\)\.to\w+\((?:true|1)?\)"
    r"|assert(?P<side>.+)==(?P=side)|assert.{1,300}orTrue"
)
_HEADING = re.compile(r"(?:async )?def test|func (?:\(.*\) )?Test|(?:it|test|specify|It) ?\(['\"`]")
_TEST_CALL = r"(?s)^(it|test|specify)(\.(serial|concurrent|each\(.*\)))?$"
_PLAN = re.compile(r"t\.plan\(|expect\.assertions\(")
_ONLY_REPORTS = re.compile(r"print|console\.\w+|fmt\.Print\w*|t\.Logf?|logg?\w*\.\w+")


@dataclass(frozen=True)
class _Test:
    node: SgNode
    assertions: list[SgNode]
    callees: frozenset[str]


def hits(files: Sequence[ChangedCode], others: Sequence[ChangedFile]) -> Iterator[Hit]:
    suspects = [
        file
        for file in files
        if file.is_test
        and file.change.after
        and file.language.family in _ASSERTS
        and (_CUE.search(file.removed_text) or "/*" in file.added_text)
    ]
    if not suspects:
        return
    added = without_layout("\n".join(_code_only(file.added_text) for file in files))
    product = (file for file in (*files, *others) if not file.is_test)
    retired = {word for file in product for word in _words(file.removed_text)}
    helpers = {name for file in files if file.is_test for name in _asserting_helpers(file)}
    thinned = []
    for file in suspects:
        before, after = tests_in(file.before), tests_in(file.after)
        if gone := [name for name in before if name not in after]:
            yield from _commented_out(file, gone)
        for name, node in before.items():
            if name not in after or file.change.removed.isdisjoint(lines_of(node)):
                continue
            new = _test(file.after, after[name])
            lost = _lost(_test(file.before, node), new, added)
            if not lost or any(callee.rpartition(".")[2] in helpers for callee in new.callees):
                continue
            if not new.assertions:
                yield _hit(file, name, new, lost)
            elif not _gained_code(new, file, lost) and _still_needed(lost, new, retired):
                thinned.append(_hit(file, name, new, lost))
    if len(thinned) <= MOST_THINNED:
        yield from thinned


def _hit(file: ChangedCode, name: str, test: _Test, lost: list[SgNode]) -> Hit:
    code = ";".join(map(flat, lost))
    return file.loss("weakened-test", first_line(test.node), map(first_line, lost), code, name)


def _asserting_helpers(file: ChangedCode) -> Iterator[str]:
    """Functions that gained an assertion, which their callers may then do without."""
    asserts = _ASSERTS.get(file.language.family)
    if not asserts or not _CUE.search(file.added_text):
        return
    found = [call.node for call in file.after.calls(asserts)]
    if file.language.family == "python":
        found += of_kind(file.after.root, "assert_statement")
    for assertion in found:
        if first_line(assertion) in file.change.added:
            yield file.after.scope(assertion).rpartition(".")[2]


def _commented_out(file: ChangedCode, gone: list[str]) -> Iterator[Hit]:
    """Tests that are gone, matched in order with test headings in new comments."""
    comments = map(lines_of, of_kind(file.after.root, "comment"))
    new = (lines for lines in comments if not file.change.added.isdisjoint(lines))
    old_comments = without_layout("".join(c.text() for c in of_kind(file.before.root, "comment")))
    headings = []
    for line in sorted({line for lines in new for line in lines}):
        text = file.after.lines[line - 1].strip().lstrip("#/* \t")
        if _HEADING.match(text) and without_layout(text) not in old_comments:
            headings.append((line, without_layout(text)))
    for name, (line, heading) in zip(gone, headings, strict=False):
        yield file.hit("weakened-test", [line], heading, name)


def tests_in(source: Source) -> dict[str, SgNode]:
    """By scope. Tests that share a name cannot be told apart, and are left out."""
    if source.family == "javascript":
        nodes = [call.node for call in source.calls(_TEST_CALL)]
    else:
        functions = of_kind(source.root, *source.language.functions)
        nodes = [node for node in functions if field_text(node, "name").lower().startswith("test")]
        nodes += [call.node for call in source.calls("^It$")]
    named: dict[str, list[SgNode]] = {}
    for node in nodes:
        named.setdefault(source.scope(node), []).append(node)
    return {name: found[0] for name, found in named.items() if len(found) == 1}


def assertions_in(source: Source, node: SgNode) -> list[SgNode]:
    return _test(source, node).assertions


def _test(source: Source, node: SgNode) -> _Test:
    found = [call.node for call in source.calls(_ASSERTS[source.family], node)]
    if source.family == "python":
        found += of_kind(node, "assert_statement")
    whole = set(found)
    found = [assertion for assertion in found if not _lacks_matcher(assertion)]
    assertions = [
        assertion
        for assertion in sorted(found, key=first_line)
        if whole.isdisjoint(assertion.ancestors()) and not _ALWAYS_TRUE.fullmatch(flat(assertion))
    ]
    calls = (call for call in source.calls(".", node) if call.node not in whole)
    return _Test(node, assertions, frozenset(call.name for call in calls))


def _lacks_matcher(call: SgNode) -> bool:
    holder = call.parent()
    return field_text(call, "function") == "expect" and bool(
        holder and holder.kind() == "expression_statement"
    )


def _lost(old: _Test, new: _Test, added: str) -> list[SgNode]:
    """Assertions that were neither rewritten, moved, nor handed to a helper."""
    delegates = any(not _ONLY_REPORTS.fullmatch(name) for name in new.callees - old.callees)
    if len(new.assertions) >= len(old.assertions) or delegates:
        return []
    kept = set(map(flat, new.assertions))
    codes = ((gone, flat(gone)) for gone in old.assertions if not _only_succeeds(gone))
    return [
        gone
        for gone, code in codes
        if code not in kept and code not in added.replace(f"{code}orTrue", "")
    ]


def _only_succeeds(assertion: SgNode) -> bool:
    """Running the code without the assertion proves the same."""
    chain = (assertion, *assertion.ancestors()[:3])
    return any(re.search(r"\.(?:fulfilled|not\.toThrow\(\))$", link.text()) for link in chain)


def _still_needed(lost: list[SgNode], test: _Test, retired: set[str]) -> bool:
    """When behaviour goes from the product, so do the assertions that name it."""
    names = _words(" ".join(gone.text() for gone in lost)) - _words(test.node.text())
    return names.isdisjoint(retired)


def _words(code: str) -> set[str]:
    return set(re.findall(r"[a-z_]\w{3,}", code.lower()))


def _gained_code(test: _Test, file: ChangedCode, lost: list[SgNode]) -> bool:
    """What is left of an assertion, as `a == b` is of `assert a == b`, is no gain."""
    remains = "".join(map(flat, lost)) + without_layout(file.removed_text)
    numbers = file.change.added.intersection(lines_of(test.node))
    lines = (without_layout(_code_only(file.after.lines[number - 1])) for number in numbers)
    return any(line not in remains and not _PLAN.match(line) for line in lines)


def _code_only(text: str) -> str:
    return re.sub(r"(?m)^[ \t]*(?:#|//).*", "", text)
