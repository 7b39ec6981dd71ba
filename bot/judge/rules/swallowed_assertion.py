"""A test that catches its own failed assertions, and so cannot fail."""

import re
from collections.abc import Iterator

from bot.judge.rules.flag import Flag, Rule
from bot.judge.rules.handlers import handlers_in, is_explained, only_logs
from bot.judge.rules.syntax import Source, flat, lines_of

_ASSERTION = re.compile(r"(?m)^\s*(?:await )?(?:assert\b|self\.assert|expect\()")
_LOOPS = ("for_statement", "for_in_statement", "while_statement")


def _find(source: Source) -> Iterator[Flag]:
    for handler in handlers_in(source):
        node = handler.node
        if (
            (handler.is_broad or "AssertionError" in handler.caught)
            and (handler.is_idle or only_logs(handler.steps))
            and _ASSERTION.search(handler.attempt.text())
            # In a loop, it is how a test waits for something to come true.
            and not any(outer.kind() in _LOOPS for outer in node.ancestors())
            and not is_explained(source, node)
        ):
            yield Flag("swallowed-error", tuple(lines_of(node)), flat(node), source.scope(node), "")


RULE = Rule(
    _find,
    {"python": r"\bexcept\b|suppress\(", "javascript": r"\bcatch\b"},
    line_cue=r"except|suppress|catch",
    for_tests=True,
    in_imports=False,
)
