"""Signs that a value cannot carry an injection, or that it surely comes from outside."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from bot.judge.rules.syntax import Call, Source

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_OUTSIDE = re.compile(
    r"\b(?:req|request)\.|\bargv\b|^(?:raw_)?input\(|\bos\.Args\b|\bctx\.(?:query|params)"
    r"|\br\.(?:URL|Header|Form|PostForm|PathValue)|\bmux\.Vars|\bc\.(?:Query|Param|PostForm)"
    r"|\blocation\.(?:hash|search)|(?:^|\")\$\{?[1-9@*]|\b(?:curl|wget)\s"
)
_HARMLESS = re.compile(
    r"(?:[\w.]+\.)?_*[A-Z][A-Z\d_]+|__\w+__|__dirname|__filename|[\w.]+\.(?:length|pid|__name__)"
    r"|sys\.executable|process\.(?:execPath|platform|arch)"
    r"|[\w.]*(?i:placeholder|quoted|escaped|sanitized|qmarks)\w*|safe[_A-Z]\w*|q[A-Z]\w+"
    r"|(?:self|this)\.\w*(?i:path|dir|binary|executable)"
)
_CLEANER = re.compile(
    r"(?<!un)(?<!Un)(?i:quote|escape|saniti[sz]e|placeholder)|^(?:qn|list2cmdline|shq)$"
    r"|^(?:int|float|bool|len|round|range|Number|Boolean|parseInt|parseFloat|Itoa|Atoi)$"
    r"|^(?:Format|Parse)(?:Int|Uint|Float|Bool)$"
    r"|^(?:Identifier|Literal|isoformat|strftime|toISOString|toFixed|hexdigest|uuid4|getpid)$|^rand(?:om)?(?:[iI]nt|UUID)$"
    r"|^(?:mkdtemp|mkdtempSync|mktemp|mkstemp|tmpdir|cwd|getcwd)$"
)
_CLEANS_OTHER_TEXT = re.compile(r"(?i)html|^re\.escape|escape_?regex")
_CLEANER_NAME = re.compile(r"shlex\.join$|Math\.|Date\.now$|(?:mysql|[sS]ql[sS]tring)\.format$")
_HARMLESS_TYPE = re.compile(
    r"[\w, ]+?\??(?::\s*|\s+)(?:u?int\d*|float\d*|bool|boolean|number|UUID|Literal\[|['\"])"
    r"(?![A-Za-z])"
)
GUARD_CUE = r"(?i)quote|escape|saniti|valid|allow|safe|match|test\(|includes| in |=~|int\(|replace"
"""Lines that may escape or check a value."""
_VALUE = "\0"
_END_OF_OTHER_NAME = re.compile(r"(?<=[\w.])\0")
# A pattern of a few forbidden characters lets all the others through.
_DENY_LIST = re.compile(r"/\[(?!\^)[^\]\n]{1,6}\]/\w*\.test\(\0")
_CHECK = re.compile(
    r"\0 not in .*:\s(?:.*\n){0,2}?\s*(?:raise|return|continue|abort|sys\.exit|\0 =)"
    r"|(?:if|assert) \0 in |\0\.is(?:digit|alnum|identifier|numeric|decimal)\("
    r"|(?:includes|has|test|[mM]atch|MatchString|Contains|isInteger|(?i:valid|allowed|safe)\w*)"
    r"\((?:.{0,80}, *)?\0[,)]|(?i:valid|allowed)\w*\[\0\]|\0\"? =~"
)


def is_outside_text(code: str) -> bool:
    return bool(_OUTSIDE.search(code))


def is_harmless(code: str) -> bool:
    """Goes by the name: constants, counts, and values that say they are already escaped."""
    if code.startswith("process.env.") or is_outside_text(code):
        return False
    return bool(
        _HARMLESS.fullmatch(code)
        or re.match(r"\$\((?:printf ['\"]?%q|mktemp|\w*(?:escape|quote))", code)
    )


def is_own_location(code: str) -> bool:
    return bool(re.search(r"\b(?:__file__|__dirname|import\.meta\.url)\b", code))


def is_waived(line: str) -> bool:
    """A security linter's waiver shows that somebody has already been asked."""
    return bool(re.search(r"\bnosec\b|noqa: ?S\d|nolint:gosec|nosemgrep", line))


def makes_harmless(call: Call) -> bool:
    doubles_quotes = call.method.lower().startswith("replace") and any(
        argument.text()[1:-1] in ("''", '""', "'\\\\''") for argument in call.arguments
    )
    if _CLEANS_OTHER_TEXT.search(call.name):
        return False
    return bool(doubles_quotes or _CLEANER.search(call.method) or _CLEANER_NAME.match(call.name))


def is_harmless_type(parameter: str) -> bool:
    return bool(_HARMLESS_TYPE.match(parameter))


def is_harmless_expansion(code: str) -> bool:
    return bool(re.fullmatch(r"\$[$?#!0]|\$\{#.*|.*@Q\}|\$\{?(?:HOME|PWD|UID|RANDOM)\}?", code))


def is_checked(source: Source, value: SgNode) -> bool:
    """Whether its function tests the value against a list or a pattern before using it."""
    functions = source.functions_around(value)
    scope = functions[0] if functions else source.root
    code, position = value.text(), value.range().start.index
    earlier = source.text[max(scope.range().start.index, position - 3000) : position]
    if code not in earlier:
        return False
    marked = _DENY_LIST.sub("", earlier.replace(code, _VALUE))
    return bool(_CHECK.search(_END_OF_OTHER_NAME.sub("", marked)))
