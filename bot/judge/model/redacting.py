"""Keeps out of findings and the cache the credentials that the model saw and the masker missed."""

import re
from textwrap import dedent

from bot.judge.model.quotes import Candidate
from bot.secrets import MASK, mask
from bot.wording import clipped

SECRET = "committed-secret"
MOST_REASON_CHARACTERS = 300
MOST_NOTE_CHARACTERS = 500
_EXCERPT_LINES, _EXCERPT_WIDTH = 6, 200

_SECRET_REASON = "This looks like a live credential, which anyone who can read the history can use."
_NAME = re.compile(r"""\s*["']?[A-Za-z_][A-Za-z_. -]{0,60}["']?\s*(?::=|=>|[:=])\s*(?=[^\s=])""")
_LITERAL = re.compile(r"""(["'`])(.+?)\1""")
_WORDS = (re.compile(r"""[^\s"'`,;()]{4,}"""), re.compile(r"[^\W_]{6,}"))
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<=[^.][^.])[.!?](?= [A-Z])")


class Redactor:
    """Which part of a flagged line is the secret is unknown, so every value on it is hidden."""

    def __init__(self) -> None:
        self._values: set[str] = set()

    def learn(self, code: str) -> None:
        for line in code.replace(MASK, " ").split("\n"):
            rest = line[len(_name_in(line)) :]
            literals = [text for _, text in _LITERAL.findall(rest)]
            words = {word for pattern in _WORDS for word in pattern.findall(rest)}
            self._values.update(
                [text for text in literals if len(text) >= 4],
                [
                    word
                    for word in words
                    if not literals or re.search(r"\d", word) or any(word in t for t in literals)
                ],
            )

    def learn_from(self, candidate: Candidate) -> None:
        if candidate.question == SECRET:
            self.learn("\n".join(_quoted(candidate)))

    def reason(self, question: str, said: str) -> str:
        if question == SECRET:
            return _SECRET_REASON
        text = " ".join(self._hidden(said).split())
        end = _SENTENCE_END.search(text)
        return clipped(text[: end.end()] if end else text, MOST_REASON_CHARACTERS)

    def note(self, said: str) -> str:
        return clipped(" ".join(self._hidden(said).split()), MOST_NOTE_CHARACTERS)

    def excerpt(self, candidate: Candidate) -> str:
        lines = _quoted(candidate)[:_EXCERPT_LINES]
        if candidate.question == SECRET:
            return _name_in(lines[0]).lstrip() + MASK
        code = dedent(self._hidden("\n".join(lines)))
        return "\n".join(clipped(line.rstrip(), _EXCERPT_WIDTH) for line in code.split("\n"))

    def _hidden(self, text: str) -> str:
        text = mask(text)
        for value in sorted(self._values.copy(), key=len, reverse=True):
            text = text.replace(value, MASK)
        return text


def _name_in(line: str) -> str:
    name = _NAME.match(line)
    return name[0] if name else ""


def _quoted(candidate: Candidate) -> list[str]:
    """A long line is taken from where the quote starts."""
    first, *rest = (candidate.diff.masked[index] for index in candidate.rows)
    if len(first) > _EXCERPT_WIDTH and candidate.column > _EXCERPT_WIDTH // 2:
        first = "…" + first[candidate.column :]
    return [line[: 10 * _EXCERPT_WIDTH] for line in (first, *rest)]
