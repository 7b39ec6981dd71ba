"""A credential that looks live, in any text file."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from bot.judge.change import Hit
from bot.judge.rules.versions import ChangedFile
from bot.secrets import Candidate, candidates, looks_random

_PLACEHOLDER = re.compile(
    r"example|sample|dummy|fake|change[_-]?(?:me|this|it)|placeholder|your[_-]?[a-z]|redacted"
    r"|replace|insert|xxxx|\*\*\*|\.\.\.|…|0000000|1234567|abcdefg|foobar|deadbeef|[<>]",
    re.IGNORECASE,
)
_STOCK_PASSWORD = re.compile(
    r"pass|pwd|secret|test|admin|root|guest|user|demo|local|default|postgres|mysql|token|^dev",
    re.IGNORECASE,
)
_NOT_THE_SECRET = re.compile(
    r"[_-](?:id|name|url|uri|path|file|hash|type|field|header|label|address|sha\d*|digest|arn"
    r"|chars|regex|pattern|prefix|endpoint|env|format)$",
    re.IGNORECASE,
)
_PUBLIC = re.compile(
    r"(?i)public|publishable|site_?key|pub_?key|(?:gpg|cache|storage|anon|search)_key|csrf|xsrf|page_?token|next_?token|hashed"
)
_SAMPLE_PATH = re.compile(
    r"(?i)(?:^|[/._-])(?:examples?|samples?|fixtures?|testdata|mocks?|cassettes|snap|snapshots)"
    r"(?:[/._-]|$)|\.(?:template|dist)$"
)
_PROSE_PATH = re.compile(r"(?:^|/)(?:docs?|locales?|i18n)/|\.(?:md|mdx|rst|po)$")
_NOT_A_REAL_HOST = re.compile(
    r"@(?:[^.]*$|127\.|0\.0\.|.*\bexample\b|.*\.(?:test|local|invalid|internal)$|host\b|my)"
)
_IN_A_LIST = re.compile(r"""(?:^|[,\[{])\s*["'][\w.-]+["'], ?["']$""")
_PUBLIC_DSN = re.compile(r"@[\w.]*sentry\.io/")
_NOT_A_VALUE = re.compile(r"https?://|(?:process|os|import\.meta|this|self|config|settings)\.")
_NAMES_A_SETTING = re.compile(
    r"[A-Z_]+|(?i:(?:(?:jwt|session|cookie)[_.-]?secret|secret[_.-]?key)(?:[_.-]?key)?|.*test.*)"
)
_RUNNABLE = (".py", ".ipynb", ".js", ".ts", ".go", ".sh")
_WAIVER = re.compile(r"gitleaks:allow|allowlist secret|nosec\b|noqa: S10[567]")


def hits(files: Sequence[ChangedFile]) -> Iterator[Hit]:
    for file in files:
        reported = set()
        for line, value in _added_secrets(file):
            is_known = any(value in other.change.before for other in files)
            if line not in reported and not is_known:
                reported.add(line)
                yield file.hit("committed-secret", [line], value, "")


def _added_secrets(file: ChangedFile) -> Iterator[tuple[int, str]]:
    text = file.added_text
    found = sorted(candidates(text), key=lambda candidate: candidate.start)
    if not found:
        return
    numbers = sorted(file.change.added)
    starts = [0, *(newline.end() for newline in re.finditer("\n", text)), len(text)]
    kinds = _kinds_that_count(file)
    keys_seen = set()
    for candidate in found:
        value = text[candidate.start : candidate.end]
        row = bisect_right(starts, candidate.start) - 1
        lead = text[max(starts[row], candidate.start - 80) : candidate.start]
        rest = text[candidate.end : min(starts[row + 1], candidate.end + 80)]
        counts = candidate.kind in kinds or _is_pasted_key(candidate, value, file)
        if not counts or _WAIVER.search(rest) or _PUBLIC_DSN.match(rest):
            continue
        if not _looks_live(candidate, value, lead) or candidate.context in keys_seen:
            continue
        if candidate.kind == "private-key":
            keys_seen.add(candidate.context)
            value = _whole_key(text, found, candidate.context)
        yield numbers[row], value


def _kinds_that_count(file: ChangedFile) -> tuple[str, ...]:
    """Tests, docs and bundles are full of made-up values, so only a known format counts there."""
    if file.is_test or _SAMPLE_PATH.search(file.path):
        return ("token",)
    if file.change.generated or _PROSE_PATH.search(file.path):
        return ("token", "private-key")
    return ("token", "private-key", "url", "bearer", "named", "signing")


def _is_pasted_key(candidate: Candidate, value: str, file: ChangedFile) -> bool:
    """People try an example with their own API key, and seldom make up a long random one."""
    is_api_key = candidate.kind == "named" and re.search(r"(?i)api.?key", candidate.context)
    return bool(is_api_key and len(value) >= 32 and file.path.endswith(_RUNNABLE))


def _whole_key(text: str, found: list[Candidate], key: str) -> str:
    """Keys of one type share their first line, so their last long one tells them apart."""
    lines = [text[piece.start : piece.end] for piece in found if piece.context == key]
    return max(reversed(lines), key=len)


def _looks_live(candidate: Candidate, value: str, lead: str) -> bool:
    if _PLACEHOLDER.search(value) or _NOT_A_VALUE.match(value):
        return False
    if candidate.kind == "token":
        return len(value) >= 20 and "_test_" not in value and _has_random_tail(value)
    if candidate.kind == "private-key":
        return len(value) >= 32
    if candidate.kind == "url":
        return not _NOT_A_REAL_HOST.search(candidate.context) and _is_chosen_password(value)
    if candidate.kind == "bearer":
        return len(value) >= 20 and looks_random(value)
    if candidate.kind == "signing":
        return not _NAMES_A_SETTING.fullmatch(value)
    if _NOT_THE_SECRET.search(candidate.context) or _PUBLIC.search(lead) or _IN_A_LIST.search(lead):
        return False
    if re.search(r"(?i)pass|pwd", candidate.context):
        return _is_chosen_password(value)
    shortest = 14 if "secret" in candidate.context.lower() else 16
    return (
        len(value) >= shortest
        and looks_random(value)
        and not re.match(r"0x|pk_|phc_|[sr]k_test", value)
    )


def _has_random_tail(token: str) -> bool:
    return looks_random(token) or looks_random(token[-16:]) or len(set(token[4:])) >= 12


def _is_chosen_password(value: str) -> bool:
    if looks_random(value):
        return not value.startswith(("$2", "$argon", "pbkdf2"))
    is_mixed = re.search(r"[A-Za-z]", value) and re.search(r"\d", value)
    return bool(len(value) >= 8 and is_mixed and not _STOCK_PASSWORD.search(value))
