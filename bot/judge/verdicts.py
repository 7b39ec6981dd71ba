"""What people have said about a finding, and which of it stands."""

import re
from collections.abc import Sequence
from typing import Literal

from bot.journal.events import Event

Verdict = Literal["real", "not-real", "accept"]
VERDICTS: tuple[Verdict, ...] = ("real", "not-real", "accept")
ANSWER, WITHDRAWN = "answer", "withdrawn"
REACTION, SCRIPTED, ORCHESTRATOR = "reaction", "scripted", "orchestrator"
"""Routes. A verdict by either of the last two is not a person's."""

_IN_WORDS = re.compile(
    r"""[*_`"“]*(?P<negated>not[\s_-]+)?real[*_`"”]*
    (?: \s* $
      | \s* (?: [!,:;…–—(][.!]* | \.+(?!\w) | -+(?=\s|$) | (?<=\s)-+ | \n ) (?P<after_mark>.*)
      | \s+ because\b (?P<after_because>.*\w.*) )""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


def verdict_in(reply: str) -> tuple[Verdict, str] | None:
    """The verdict and its reason, when the reply is one. A question never is."""
    found = _IN_WORDS.fullmatch(reply.strip())
    if not found:
        return None
    why = (found["after_mark"] or found["after_because"] or "").strip()
    if why.startswith("?"):
        return None
    if why.count(")") > why.count("("):
        why = why.removesuffix(")")
    return "not-real" if found["negated"] else "real", reason_in(why)


def reason_in(words: str) -> str:
    return re.sub(r"(?i)^because\s+", "", words)


def in_force(history: Sequence[Event]) -> list[Event]:
    """Verdicts that were not withdrawn, oldest first. The last one stands."""
    kept: list[Event] = []
    for event in history:
        if event.kind in VERDICTS:
            kept.append(event)
        elif event.kind == WITHDRAWN:
            kept = [k for k in kept if (k.actor.id, k.actor.route, k.kind) != _withdraws(event)]
    return kept


def _withdraws(event: Event) -> tuple[str, str, str]:
    return event.actor.id, REACTION, event.text
