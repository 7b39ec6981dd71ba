"""One changed file, with each of its two versions parsed at most once and only when asked for."""

from collections.abc import Iterable
from functools import cached_property

from bot.judge.change import FileChange, Hit
from bot.judge.rules.languages import Language, is_test
from bot.judge.rules.syntax import Source
from bot.secrets import mask
from bot.wording import clipped

_WIDEST_LINE = 200
_MOST_EXCERPT_LINES = 6


class ChangedFile:
    def __init__(self, change: FileChange) -> None:
        self.change = change
        self.path = change.path
        self.is_test = is_test(change.path)

    @cached_property
    def added_text(self) -> str:
        return _numbered(self.change.after, self.change.added)

    @cached_property
    def removed_text(self) -> str:
        return _numbered(self.change.before, self.change.removed)

    @cached_property
    def _masked_lines(self) -> list[str]:
        # Masked whole, since a line of a private key is known only by the lines around it.
        return mask(self.change.after).split("\n")

    def excerpt(self, numbers: Iterable[int]) -> str:
        lines = self._masked_lines
        wanted = [number for number in dict.fromkeys(numbers) if 0 < number <= len(lines)]
        return shown([lines[number - 1] for number in sorted(wanted[:_MOST_EXCERPT_LINES])])

    def hit(self, question: str, lines: Iterable[int], code: str, scope: str) -> Hit:
        """Placed at the first of `lines` that the change added."""
        numbers = list(lines)
        line = next((number for number in numbers if number in self.change.added), numbers[0])
        around = [line - 1, line + 1] if len(numbers) == 1 else []
        excerpt = self.excerpt([line, *numbers, *around])
        return Hit(question, self.path, line, excerpt, code, mask(scope))

    def loss(self, question: str, line: int, gone: Iterable[int], code: str, scope: str) -> Hit:
        """Placed at a line that is still there, and showing the old lines that are not."""
        old_lines = mask(self.change.before).split("\n")
        removed = [f"- {old_lines[number - 1].strip()}" for number in gone]
        excerpt = shown([self.excerpt([line]), *removed])
        return Hit(question, self.path, line, excerpt, code, mask(scope))

    def line_before(self, position: int) -> int:
        return self.change.before.count("\n", 0, position) + 1


class ChangedCode(ChangedFile):
    def __init__(self, change: FileChange, language: Language) -> None:
        super().__init__(change)
        self.language = language

    @cached_property
    def before(self) -> Source:
        return Source(self.path, self.change.before, self.language)

    @cached_property
    def after(self) -> Source:
        return Source(self.path, self.change.after, self.language)


def shown(masked_lines: list[str]) -> str:
    lines = [line.rstrip() for line in masked_lines if line.strip()][:_MOST_EXCERPT_LINES]
    margin = min((len(line) - len(line.lstrip()) for line in lines), default=0)
    return "\n".join(clipped(line[margin:], _WIDEST_LINE) for line in lines)


def _numbered(text: str, numbers: frozenset[int]) -> str:
    lines = text.split("\n") if numbers else []
    return "\n".join(line for number, line in enumerate(lines, 1) if number in numbers)
