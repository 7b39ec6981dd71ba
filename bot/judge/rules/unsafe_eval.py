"""Text that is run as code."""

import re
from collections.abc import Iterator

from bot.judge.rules.flag import Flag, Rule
from bot.judge.rules.holes import Hole, holes_in, injection, outline
from bot.judge.rules.syntax import Source
from bot.judge.rules.tracing import Tracer

_EVALUATORS = {
    "python": r"^(builtins\.)?(eval|exec)$",
    "javascript": (
        r"^((window|global|globalThis)\.)?(eval|Function)$|^vm\.(runIn\w*Context|Script)$"
    ),
    "shell": r"^eval$",
}
# Shell's way to read a variable by name: every hole comes right after an escaped `${`.
_INDIRECTION = re.compile(r"(?:[^\0]*\$\{[#!]?\0)+[^\0]*")
_DOWNLOADS = re.compile(r"\b(?:curl|wget)\s|^\$\(\w*(?:echo|printf|cat) .*\$\{?[1-9@*]")
# The way setup.py and conf.py read a project's own version file.
_OWN_FILE = re.compile(r"(?:^|/)(?:setup|conf)\.py$")


def find(source: Source) -> Iterator[Flag]:
    if _OWN_FILE.search(source.path):
        return
    tracer = Tracer(source)
    for call in source.calls(_EVALUATORS[source.family]):
        if _is_redefined(call.name, source):
            continue
        code = call.arguments if source.family == "shell" else call.arguments[:1]
        if call.method == "Function":
            code = call.arguments[-1:]
        pieces = tracer.joined(code)
        if source.family == "shell" and _INDIRECTION.fullmatch(outline(pieces)):
            continue
        holes = [hole for hole in holes_in(pieces) if not _is_tool_output(hole)]
        yield from injection("unsafe-eval", source, call.node, holes)


def _is_redefined(name: str, source: Source) -> bool:
    definition = rf"^(?:def|function|from \S+ import[\w, ]*) {re.escape(name)}\b"
    return bool(re.search(definition, source.text, re.MULTILINE))


def _is_tool_output(hole: Hole) -> bool:
    """As in `eval "$(ssh-agent)"`, where a local program prints code on purpose."""
    return hole.node.kind() == "command_substitution" and not _DOWNLOADS.search(hole.node.text())


RULE = Rule(
    find,
    {
        "python": r"(?:(?<![\w.])|builtins\.)(?:eval|exec)\s*\(",
        "javascript": r"\b(?:eval|Function|runIn\w*Context|vm\.Script)\s*\(",
        "shell": r"\beval\s",
    },
)
