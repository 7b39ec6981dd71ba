"""A failure that used to be passed on or reported, and no longer is."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from bot.judge.change import Hit
from bot.judge.rules.handlers import (
    Handler,
    Response,
    handlers_in,
    is_cleanup,
    is_explained,
    only_logs,
)
from bot.judge.rules.syntax import Source, first_line, flat, lines_of, statements, without_layout
from bot.judge.rules.versions import ChangedCode

_HANDLING = re.compile(
    r"(?i)except|raise|throw|catch|log|print|console|warn|err|reject|exit|panic|fatal|\be\)"
)
_CUES = {"python": "except", "javascript": "catch|['\"]error['\"],", "go": "!= nil"}


def hits(files: Sequence[ChangedCode]) -> Iterator[Hit]:
    """A quiet fallback is common by design. It is suspect where it replaces real handling."""
    for file in files:
        cue = _CUES.get(file.language.family)
        if file.is_test or not cue or not re.search(cue, file.change.after):
            continue
        if not (
            _HANDLING.search(file.removed_text)
            or (file.removed_text and re.search(cue, file.added_text))
        ):
            continue
        old = _by_scope(file.before)
        for scope, handlers in _by_scope(file.after).items():
            for handler in handlers:
                earlier = _counterparts(handler, handlers, old[scope])
                if _says_less(handler, earlier, file) or _newly_wraps(handler, earlier, file):
                    node = handler.node
                    yield file.hit("swallowed-error", lines_of(node), flat(node), scope)


def _by_scope(source: Source) -> dict[str, list[Handler]]:
    found = defaultdict(list)
    for handler in handlers_in(source):
        found[source.scope(handler.node)].append(handler)
    return found


def _counterparts(handler: Handler, present: list[Handler], old: list[Handler]) -> list[Handler]:
    """The old handlers of the same attempt, or of one that was edited but starts the same."""
    same = [other for other in old if other.attempt_code == handler.attempt_code]
    if same:
        return same
    taken = {other.attempt_code for other in present}
    edited = (other for other in old if other.attempt_code not in taken)
    return [
        other for other in edited if other.first_call and other.first_call == handler.first_call
    ]


def _says_less(handler: Handler, earlier: list[Handler], file: ChangedCode) -> bool:
    if not earlier or any(other.code == handler.code for other in earlier):
        return False
    alike = [other for other in earlier if other.caught == handler.caught]
    if alike:
        if "ImportError" in handler.caught:
            return False
        was = min(other.response for other in alike)
        if handler.response is Response.NONE:
            return was > Response.UNKNOWN
        if _is_newly_explained(handler, file):
            return False
        is_what_is_left = all(any(flat(step) in o.code for o in alike) for step in handler.steps)
        is_quieter = was > max(handler.response, Response.UNKNOWN)
        only_logs_now = is_quieter and only_logs(handler.steps)
        drops_cause = (
            not handler.caught and not handler.uses_error and all(o.uses_error for o in alike)
        )
        return (is_quieter and is_what_is_left) or only_logs_now or drops_cause
    # What the narrower handlers did not catch used to be passed on.
    is_widened = handler.is_broad and not any(other.is_broad for other in earlier)
    return is_widened and _is_unexcused_silence(handler, file)


def _newly_wraps(handler: Handler, earlier: list[Handler], file: ChangedCode) -> bool:
    if earlier or file.language.family == "go" or not handler.is_broad:
        return False
    is_block = handler.attempt.kind().endswith("block")
    steps = statements(handler.attempt) if is_block else [handler.attempt]
    line = file.after.lines[first_line(handler.attempt) - 1]
    return (
        bool(steps)
        and (is_block or not re.search(r"=|\breturn\b", line.partition(".catch")[0]))
        and not file.change.added.isdisjoint(lines_of(handler.node))
        and _is_unexcused_silence(handler, file)
        and "".join(map(flat, steps)).replace(";", "")
        in without_layout(file.removed_text).replace(";", "")
        and not any(handler.code == other.code for other in handlers_in(file.before))
    )


def _is_unexcused_silence(handler: Handler, file: ChangedCode) -> bool:
    return (
        (handler.response is Response.NONE or handler.only_whispers)
        and not is_cleanup(handler.attempt)
        and not _is_newly_explained(handler, file)
    )


def _is_newly_explained(handler: Handler, file: ChangedCode) -> bool:
    """An old comment was written about the old handling."""
    span = lines_of(handler.node)
    new = file.change.added.intersection(range(span.start - 1, span.stop))
    has_comment = any(re.search(r"#|//|/\*", file.after.lines[number - 1]) for number in new)
    return has_comment and is_explained(file.after, handler.node)
