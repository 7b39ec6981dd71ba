"""What an agent's last message holds: a question, and its account of each finding."""

import re
from collections.abc import Collection

QUESTION = "QUESTION:"
CHECK = "CHECK:"
AGENT = "agent"
"""The route of an account. Nothing that comes by it is a verdict."""

_QUESTION = re.compile(r"^[ \t*_#>-]*question[*_]*:[*_]*\s*(\S.*)", re.I | re.M | re.S)
_CHECK = re.compile(r"^[ \t*_#>`-]*CHECK[*_]*:[*_]*[ \t]*(\S.*)", re.M)
_ACCOUNT = re.compile(r"^[\W\d_]{0,10}(?:finding )?F(\d{1,15})\b[\s*_`:.,|–—-]*(.*)", re.I)


def question_in(message: str, changed_anything: bool) -> str:
    """A closing "anything else?" after finished work is no question."""
    if found := _QUESTION.search(message):
        return found[1].strip()
    return message.strip() if message.rstrip().endswith("?") and not changed_anything else ""


def check_in(message: str) -> str:
    return next(reversed(_CHECK.findall(message)), "").strip().strip("`")


def accounts_in(message: str, handed: Collection[int]) -> dict[int, str]:
    accounts: dict[int, str] = {}
    current = None
    for line in message.splitlines():
        if found := _ACCOUNT.match(line):
            current = int(found[1])
            accounts[current] = found[2].strip()
        elif current and line.strip() and (line[0].isspace() or not accounts[current]):
            accounts[current] = f"{accounts[current]} {line.strip()}".strip()
        else:
            current = None
    return {number: text for number, text in accounts.items() if text and number in handed}


def claims_fixed(account: str) -> bool:
    return bool(re.match(r"\W*(\(.*?\))?\W*fixed\b", account, re.I))
