"""A failure that used to be passed on or reported, and no longer is."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from bot.judge.change import Hit
from bot.judge.rules.handlers import Handler, Response, handlers_in, is_cleanup, is_explained
from bot.judge.rules.syntax import Source, flat, lines_of, statements, without_layout
from bot.judge.rules.versions import ChangedCode

_HANDLING = re.compile(
    r"(?i)except|raise|throw|catch|log|print|console|warn|err|reject|exit|panic|fatal|\be\)"
)
_CUES = {"python": "except", "javascript": "catch", "go": "!= nil"}


def hits(files: Sequence[ChangedCode]) -> Iterator[Hit]:
    """A quiet fallback is common by design. It is suspect where it replaces real handling."""
    for file in files:
        cue = _CUES.get(file.language.family)
        if file.is_test or not cue or cue not in file.change.after:
            continue
        if not (
            _HANDLING.search(file.removed_text) or (file.removed_text and cue in file.added_text)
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
        only_reports = (was, handler.response) == (Response.PASSES_ON, Response.REPORTS)
        is_what_is_left = all(any(flat(step) in o.code for o in alike) for step in handler.steps)
        return only_reports and is_what_is_left and not is_explained(file.after, handler.node)
    # What the narrower handlers did not catch used to be passed on.
    is_widened = handler.is_broad and not any(other.is_broad for other in earlier)
    return is_widened and _is_unexcused_silence(handler, file)


def _newly_wraps(handler: Handler, earlier: list[Handler], file: ChangedCode) -> bool:
    if earlier or file.language.family == "go" or not handler.is_broad:
        return False
    steps = statements(handler.attempt) if handler.attempt.kind().endswith("block") else []
    return (
        bool(steps)
        and not file.change.added.isdisjoint(lines_of(handler.node))
        and _is_unexcused_silence(handler, file)
        and "".join(map(flat, steps)).replace(";", "")
        in without_layout(file.removed_text).replace(";", "")
        and not any(handler.code == other.code for other in handlers_in(file.before))
    )


def _is_unexcused_silence(handler: Handler, file: ChangedCode) -> bool:
    return (
        handler.response is Response.NONE
        and not is_cleanup(handler.attempt)
        and not is_explained(file.after, handler.node)
    )
