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
        r"^((window|global|globalThis)\.)?(eval|(Async)?Function)$|^\(0, *eval\)$"
        r"|^vm\.(Script|compileFunction)$|^(vm\.)?runIn(New|This)Context$|^vm\.runInContext$"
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
    yield from _indirect(source, tracer)
    for call in source.calls(_EVALUATORS[source.family]):
        if _is_redefined(call.name, source):
            continue
        code = call.arguments if source.family == "shell" else call.arguments[:1]
        if call.method.endswith("Function") and not call.name.startswith("vm."):
            code = call.arguments[-1:]
        pieces = tracer.joined(code)
        if source.family == "shell" and _INDIRECTION.fullmatch(outline(pieces)):
            continue
        holes = [hole for hole in holes_in(pieces) if not _is_tool_output(hole)]
        yield from injection("unsafe-eval", source, call.node, holes)


def _indirect(source: Source, tracer: Tracer) -> Iterator[Flag]:
    """`eval` handed to something that calls it, and a script's input put into inline code."""
    if source.family == "python" and not _is_redefined("eval", source):
        for call in source.calls(r"(^|\.)(map|apply|add_argument)$"):
            given = call.argument(0) if call.method != "add_argument" else call.keywords.get("type")
            if given and given.text() == "eval":
                yield from injection("unsafe-eval", source, call.node, [Hole(given)])
    for call in (
        source.calls(r"^(python[\d.]*|node|perl|ruby)$") if source.family == "shell" else ()
    ):
        if len(call.arguments) > 1 and call.arguments[0].text() in ("-c", "-e"):
            holes = [
                hole for hole in holes_in(tracer.pieces(call.arguments[1])) if hole.is_outside_text
            ]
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
        "python": r"(?:(?<![\w.])|builtins\.)(?:eval|exec)\s*\(|[(=]eval[,)]",
        "javascript": r"(?:\beval\)?|(?:\b|Async|compile)Function|runIn\w*Context|vm\.Script)\s*\(",
        "shell": r"\beval\s|(?:python[\d.]*|node|perl|ruby) -[ce] ",
    },
)
