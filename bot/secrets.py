"""Finds what may be a credential in any text, and hides it.

The committed-secret rule chooses among `candidates`, so whatever it flags is masked too.
Every pattern is bounded or consumes what it scans, which keeps huge lines linear.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import pairwise
from typing import Any, Literal, NamedTuple

MASK = "[masked]"


class Candidate(NamedTuple):
    kind: Literal["token", "bearer", "url", "named", "signing", "private-key", "encoded"]
    start: int
    end: int
    context: str = ""
    """The name the value is given, or the user and host that a URL's password is for."""


_ISSUED_TOKENS = {
    "AWS": r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])",
    "GitHub": r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{30,}",
    "GitLab": r"gl(?:pat|rt|dt)-(?=[\w-]{0,20}[A-Z])[\w-]{20,}",
    "Slack": r"xox[abeprs]-[A-Za-z0-9-]{6,}|xapp-\d-[A-Za-z0-9-]{6,}",
    "Slack webhook": r"(?<=hooks\.slack\.com/services/)[A-Za-z0-9/]{20,}",
    "Discord": r"[MNO][A-Za-z0-9]{22,27}\.[\w-]{6}\.[\w-]{27,}",
    "Discord webhook": r"(?<=/api/webhooks/)\d{17,20}/[\w-]{30,}",
    "Stripe": r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9]{24,}",
    "Anthropic": r"sk-ant-[a-z]{3,5}\d\d-[\w-]{8,}",
    "OpenAI": r"sk-(?:(?:proj|svcacct|admin|ant|or-v1)-[\w-]{32,}|[A-Za-z0-9]{32,})",
    "Google": r"AIza[\w-]{35,}|GOCSPX-[\w-]{24,}|ya29\.[\w-]{30,}",
    "SendGrid": r"SG\.[\w-]{22}\.[\w-]{40,}",
    "Telegram": r"(?:bot)?\d{8,10}:AA[\w-]{33}",
    "Other services": r"(?:gsk_|xai-|pplx-|r8_|tvly-(?:dev-)?|shpat_|dop_v1_)[A-Za-z0-9]{32,}",
    "Registries": r"(?:npm|hf)_[A-Za-z0-9]{34,}|pypi-AgE[\w-]{50,}",
}
_TOKEN = re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(_ISSUED_TOKENS.values())})", re.ASCII)
_BEARER = re.compile(
    r"(?:Bearer|[Aa]uthorization[\"']?: ?[\"']?(?:[Bb]asic|[Bb]earer|Bot|[Tt]oken)) "
    r"(?P<value>[\w.~+/=-]{8,})"
)
_WEB_TOKEN = re.compile(r"eyJ(?<![\w-]eyJ)[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}")
_URL_LOGIN = re.compile(
    r"://(?P<user>[^\s:/\"'`]{0,200}?)(?::(?P<password>[^\s/\"`]{1,500}))?@(?P<host>[\w.${\[-]+)"
)
SECRET_NAME = re.compile(
    r"pass(?:word|wd|phrase)|[_.]pass|pwd|secret|token|credentials?"
    r"|(?:api|access|auth|private|secret|signing|encryption|master|account|license|app)[_.-]?key",
    re.IGNORECASE,
)
_GO_LOGIN = re.compile(
    r"""["`=](?P<user>\w{1,40}):(?P<password>[^\s"`]{1,99})@tcp\((?P<host>[\w.-]+)"""
)
_OTHER_KEY = (
    r"(?:jwt|hmac|aes|client|consumer|subscription|service)_?key"
    r"|(?-i:_KEY)\b|(?<=[?&])(?:key|appid)"
)
_ASSIGNMENT = re.compile(
    rf"""(?P<name>(?:{SECRET_NAME.pattern}|{_OTHER_KEY})(?:(?<=key)s|value)?
    (?:[_-][a-z0-9]{{1,12}}){{0,2}}\d?)
    (?:\\?["'`])?\]?
    (?::[ ]?(?:str|string|bytes|Final(?:\[str\])?)|[ ]string)?
    (?P<sign>[ \t]{{0,40}}(?::=|=>|[:=])[ \t]{{0,40}}|(?<=["']),[ ]?(?=["'])
      |\)?[ ](?:\|\||\?\?|or)[ ](?=["']))
    (?:(?:\[\]byte\(|[(\[]\s{{0,40}})(?=["']))?
    (?:[br]?\\?(?P<quote>["'`])(?P<quoted>(?:(?!\\?(?P=quote))\S){{4,4096}}+)\\?(?P=quote)
      |(?!process\.env\.)(?P<bare>[\w+/~@!#%^*-][\w+/~@!#%^*$.=-]{{5,}}+)(?P<call>[(\[])?)""",
    re.IGNORECASE | re.VERBOSE,
)
# Places that take a credential with no sign between it and its name.
_POSITIONAL = re.compile(
    r"""(?:--|ENV \w{0,40}?|<)(?P<name>(?i:password|secret|token|api[_-]?key))[ >]["']?"""
    r"""(?P<value>[\w+/=!@#%^*.-]{8,200})(?![^\s"'<])"""
    r"""|\b(?P<call>login|(?:HTTP|Set)?(?:Basic|Digest|Plain)Auth|UserPassword"""
    r"""|jwt\.(?:sign|verify|encode|decode))\((?:"", ?)?[^()\n,]{1,80}, ?"""
    r"""["'](?P<argument>[^\s"']{6,200})["']"""
)
# Whatever is written under such a name lets its reader forge a login.
_SIGNING_KEY = re.compile(
    r"""(?:(?i:(?:jwt|session|cookie)_?secret(?:_?key)?|\.secret_key)|\bSECRET_KEY)"""
    r"""(?:(?:["']\])? ?:?= ?(?:b|\[\]byte\()?|(?:["']\))? (?:\|\||\?\?|or) |["'], ?)"""
    r"""(?P<quote>["'])(?P<value>[^"'\n]{4,200})(?P=quote)(?![,:] ?["'])"""
)
_IN_EVERY_NAME = "pass pwd secret token credent key appid login( auth( jwt."
"""The three patterns above are slow, and none can match without one of these."""
_KEY_HEADER = re.compile(r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----")
_LONGEST_KEY = 20_000
_KEY_PIECE = re.compile(rf"\\[nr]|{re.escape(MASK)}|(?P<value>[A-Za-z0-9/][A-Za-z0-9+/]{{3,}}=*)")
_ONLY_BASE64 = re.compile(r"(?:[\w+/=\s-]|\\[nr])*+")
# A hunk can start in the middle of a key, where there is no header to go by.
_BASE64_LINES = re.compile(
    r"^[-+]?[ \t]*+(?:[A-Za-z0-9+/]{64}|[A-Za-z0-9+/]{70})\r?$"
    r"(?:\n[-+]?[ \t]*+[A-Za-z0-9+/=]++\r?$)++",
    re.MULTILINE,
)
_REFERENCE = re.compile(r"\$[{(]|^\$[A-Za-z_]+$|\{\{|^[{<%].*[}>s]$|^\*+$")
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])")


def mask(text: str) -> str:
    """The text with each credential replaced by `MASK`, on the same lines as before."""
    pieces, position = [], 0
    for start, end in sorted((found.start, found.end) for found in candidates(text)):
        if start >= position:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def masked_values(value: Any) -> Any:
    """Every string in something that is bound for JSON."""
    once = cache(mask)

    def masked(part: Any) -> Any:
        if isinstance(part, str):
            return once(part)
        if isinstance(part, Mapping):
            return {key: masked(inner) for key, inner in part.items()}
        return list(map(masked, part)) if isinstance(part, list | tuple) else part

    return masked(value)


def candidates(text: str) -> Iterator[Candidate]:
    """Every span that may be a credential. None crosses a line; some overlap."""
    for match in _TOKEN.finditer(text):
        yield Candidate("token", *match.span())
    for match in _WEB_TOKEN.finditer(text):
        yield Candidate("bearer", *match.span())
    for match in _BEARER.finditer(text):
        if not _WORD.fullmatch(match["value"].rstrip(".")):
            yield Candidate("bearer", *match.span("value"))
    yield from _url_logins(text)
    yield from _named_values(text)
    yield from _private_keys(text)


def looks_random(value: str) -> bool:
    """True of generated values, and false of words, identifiers, paths and filler."""
    if len(value) < 12 or len(set(value)) < 9 or re.search(r"\.[a-z]{2,4}$", value):
        return False
    if (
        sum(ord(after) - ord(before) in (0, 1) for before, after in pairwise(value))
        > len(value) / 2
    ):
        return False
    if re.fullmatch(r"[0-9a-fA-F-]+", value):
        return not value.replace("-", "").isdigit()
    kinds = sum(any(map(test, value)) for test in (str.islower, str.isupper, str.isdigit))
    worded = sum(len(word) for word in _WORD.findall(value) if re.search("[aeiouyAEIOUY]", word))
    return kinds > 1 and worded < 0.6 * sum(map(str.isalnum, value))


def _is_literal(value: str) -> bool:
    return MASK not in value and not _REFERENCE.search(value)


def _url_logins(text: str) -> Iterator[Candidate]:
    for match in (*_URL_LOGIN.finditer(text), *_GO_LOGIN.finditer(text * ("@tcp(" in text))):
        if match["password"] and _is_literal(match["password"]):
            yield Candidate("url", *match.span("password"), f"{match['user']}@{match['host']}")
        if len(match["user"]) >= 20 and looks_random(match["user"]):
            yield Candidate("bearer", *match.span("user"))


def _named_values(text: str) -> Iterator[Candidate]:
    folded = text.casefold()
    if not any(word in folded for word in _IN_EVERY_NAME.split()):
        return
    for match in _SIGNING_KEY.finditer(text):
        if _is_literal(match["value"]):
            yield Candidate("signing", *match.span("value"))
    for match in _POSITIONAL.finditer(text):
        group = "value" if match["name"] else "argument"
        name = match["name"] or ("secret" if match["call"].startswith("jwt") else "password")
        if _is_literal(match[group]) and (
            looks_random(match[group]) or (re.search(r"\d", match[group]) and name == "password")
        ):
            yield Candidate("named", *match.span(group), name)
    for match in _ASSIGNMENT.finditer(text):
        group = "quoted" if match["quoted"] else "bare"
        value, name = match[group], match["name"]
        if match["call"] or not _is_literal(value):
            continue
        # After a colon, a short value is as likely a commit id or a file as a credential.
        is_setting = match["sign"] == "=" or (match["quoted"] and "," not in match["sign"])
        is_password = name.lower().endswith(("pass", "passwd", "password", "passphrase"))
        is_word = value.startswith("/") or not re.search(r"[\d!@#%^*]", value)
        if (
            looks_random(value)
            or ((is_setting or is_password) and not is_word)
            or (is_setting and is_password and (match["quoted"] or name.isupper()))
        ):
            yield Candidate("named", *match.span(group), name)


def _private_keys(text: str) -> Iterator[Candidate]:
    for header in _KEY_HEADER.finditer(text):
        start = header.end()
        footer = text.find("-----", start, start + _LONGEST_KEY)
        end = footer if footer >= 0 else start + _LONGEST_KEY
        pieces = [piece for piece in _KEY_PIECE.finditer(text, start, end) if piece["value"]]
        long = [piece for piece in pieces if len(piece["value"]) >= 32]
        closed = text[end : end + 12].lstrip("-").startswith("END")
        is_key = closed and (long or _ONLY_BASE64.fullmatch(text, start, end))
        for piece in pieces if is_key else long:
            yield Candidate("private-key", *piece.span(), str(header.start()))
    for block in _BASE64_LINES.finditer(text):
        if block[0] not in (block[0].lower(), block[0].upper()):
            for piece in _KEY_PIECE.finditer(text, *block.span()):
                yield Candidate("encoded", *piece.span())
