"""Tells a sentence from a command, though both may begin with the same word."""

from collections.abc import Sequence
from difflib import get_close_matches

from bot.errors import BadInput
from handlers.commands import registry
from handlers.commands.parsing import Word, option_in

_NAMES_NOTHING = frozenset(
    """a about all an any anything are at both each everything for her him how i if in is it its me
    my of on our out please some something that the their them these this those to up us we what
    when where whether which who why with you your""".split()  # noqa: SIM905
)
_NO_REQUEST_OPENS_WITH = frozenset(("again", "by", "from", "it", "me", "over", "that", "with"))


def is_plain(words: Sequence[Word]) -> bool:
    """A slip, such as "dsek" or "desk --al", is not: its error says more than a model would."""
    if not words or words[0].text.startswith("/") or option_in(words[0]):
        return False
    try:
        declared, arguments = registry.parse(words)
    except BadInput:
        if registry.is_command(words):
            return is_sentence(words) or _second(words) in _NAMES_NOTHING
        slip = get_close_matches(words[0].text.casefold(), registry.NAMES, n=1, cutoff=0.75)
        return is_sentence(words) or not slip
    if len(words) < 2 or any(map(option_in, words)) or not declared.params:
        return False
    # "accept F1 or not?" must decide nothing. A question is just what one may tell an agent.
    if declared.records and declared.name not in ("tell", "reply") and is_question(words):
        return True
    first = declared.params[0]
    if first.kind == "words":
        # "start by telling me what is ready" would set an agent to work on those words.
        return _second(words) in _NO_REQUEST_OPENS_WITH or is_question(words)
    is_name = arguments[first.name] == words[1].text and not first.choices
    return is_name and _second(words) in _NAMES_NOTHING


def is_sentence(words: Sequence[Word]) -> bool:
    """Whether it could be meant as plain words, should it turn out to name nothing."""
    if len(words) < 3 or words[0].text.startswith("/"):
        return False
    return not (registry.is_command(words) and any(map(option_in, words)))


def is_question(words: Sequence[Word]) -> bool:
    if not words or words[0].text.startswith("/") or words[-1].as_typed:
        return False
    return words[-1].text.endswith("?")


def _second(words: Sequence[Word]) -> str:
    unquoted = len(words) > 1 and not words[1].as_typed
    return words[1].text.casefold().rstrip(".,!?") if unquoted else ""
