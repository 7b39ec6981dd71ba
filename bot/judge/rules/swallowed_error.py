"""A handler that catches everything, tells nobody and does not say why."""

import re
from collections.abc import Iterator, Sequence

from bot.judge.change import Hit
from bot.judge.rules.flag import Flag, Rule
from bot.judge.rules.handlers import Handler, handlers_in, is_cleanup, is_explained
from bot.judge.rules.syntax import Source, flat, lines_of, statements
from bot.judge.rules.versions import ChangedCode

_DURING_FAILURE = ("except_clause", "catch_clause", "finally_clause")
_HANDLING = re.compile(r"(?i)except|raise|throw|catch|log|print|console|err")


def _find(source: Source) -> Iterator[Flag]:
    for handler in handlers_in(source):
        if _is_plainly_swallowed(handler) and _is_worth_asking(handler, source):
            node, scope = handler.node, source.scope(handler.node)
            lines = tuple(lines_of(node))
            yield Flag("swallowed-error", lines, flat(node), scope, "", flat(handler.attempt))


def newly_silent(files: Sequence[ChangedCode]) -> Iterator[Hit]:
    """A quiet fallback is common by design. It is suspect where it replaces real handling."""
    for file in files:
        if file.is_test or file.language.family == "shell":
            continue
        if not (file.change.added and _HANDLING.search(file.removed_text)):
            continue
        suspects = [
            handler
            for handler in handlers_in(file.after)
            if not file.change.added.isdisjoint(lines_of(handler.node))
            and handler.is_silent
            and not _is_plainly_swallowed(handler)
            and _is_worth_asking(handler, file.after)
        ]
        was_heard = _heard_by_attempt(file.before) if suspects else {}
        for handler in suspects:
            scope = file.after.scope(handler.node)
            if was_heard.get((scope, flat(handler.attempt))):
                yield file.hit("swallowed-error", lines_of(handler.node), flat(handler.node), scope)


def _heard_by_attempt(source: Source) -> dict[tuple[str, str], bool]:
    """For each attempt, whether an unforeseen failure of it would have been noticed."""
    heard: dict[tuple[str, str], bool] = {}
    for handler in handlers_in(source):
        key = source.scope(handler.node), flat(handler.attempt)
        heard[key] = heard.get(key, True) and not (handler.is_broad and handler.is_silent)
    return heard


def _is_plainly_swallowed(handler: Handler) -> bool:
    steps = statements(handler.attempt)
    statement = handler.node.parent()
    is_first_choice = steps and steps[-1].kind() == "return_statement"
    has_second_choice = statement and any(
        later.is_named() and later.kind() != "comment" for later in statement.next_all()
    )
    return (
        handler.is_idle
        and not (is_first_choice and has_second_choice)
        and not (steps and all(step.kind().startswith("import") for step in steps))
        and not any(outer.kind() in _DURING_FAILURE for outer in handler.node.ancestors())
    )


def _is_worth_asking(handler: Handler, source: Source) -> bool:
    return (
        handler.is_broad
        and not is_cleanup(handler.attempt)
        and not is_explained(source, handler.node)
    )


RULE = Rule(
    _find,
    {
        "python": r"(?:except\s*|Exception\b[^:]{0,200}):(?:\s|#.*+)*+(?:pass|\.\.\.|continue)",
        "javascript": r"catch\b[^\n{]{0,80}\{(?:\s|//.*+|/\*.*?\*/)*+\}",
        "go": r"!= *nil *\{(?:\s|//.*+)*+\}|_ *= *\w*[eE]rr\b",
    },
    line_cue=r"except|pass|\.\.\.|continue|catch|[eE]rr|\}|//",
    in_imports=False,
)
