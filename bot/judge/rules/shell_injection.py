"""A command line that is built from text and handed to a shell."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bot.judge.rules.flag import Flag, Rule
from bot.judge.rules.holes import holes_in, injection, outline
from bot.judge.rules.syntax import Call, Source, entries, parts
from bot.judge.rules.tracing import Tracer
from bot.judge.rules.trust import GUARD_CUE

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_SHELL = re.compile(r"(?:.*/)?(?:(?:ba|da|z|k|a)?sh|su|shell|cmd(?:\.exe)?|powershell|pwsh)")
_RUN_OPTION = re.compile(r"-[a-z]{0,3}c|/[cC]|-Command")
_PYTHON_ALWAYS = re.compile(
    r"os\.(?:system|popen\d?)|(?:\w+\.)?(?:get(?:status)?output|create_subprocess_shell)"
)
_NODE_MODULE = r"""["'](?:node:)?(?:child_process|shelljs)["']"""
_WRAPPER = (
    r"(?i:exec_?(?:async|promise|cmd)\w*|asyncexec|exec_command|run_?shell\w*|shell_?exec|\w_popen)"
)
_COMMAND_LINE = re.compile(r"\s*[a-z/.\0][\w/.\0-]*\s")
_PROGRAMS = (
    r"(?:sudo|git|docker|kubectl|helm|systemctl|npm|npx|pip|curl|wget|ssh|scp|rsync|tar|unzip|rm|mv|cp"
    r"|mkdir|chmod|chown|ls|cat|echo|grep|sed|find|kill|ping|ffmpeg|openssl|mysqldump|pg_dump|cd) "
)
_KNOWN_COMMAND_LINE = re.compile(_PROGRAMS)
_MAY_RUN = re.compile(
    r"(?i)^_?(?:exec|execute|run|sh|bash|system|sudo|combinedoutput)"
    r"(?:_?(?:cmd|command|sync))?$"
)
_NO_SHELL = re.compile(r"^(?:subprocess|sp)\.|^run$|^/")
_STARTS_PROGRAM = {
    "python": r"(?i)system|popen|output|run|call|subprocess|exec|spawn|shell|cmd|command"
    r"|sudo|to_thread",
    "javascript": r"(?i)exec|spawn|run|sh|cmd|command",
    "go": r"(?i)exec|run|sh|cmd|command|output",
    "shell": r".",
}


def find(source: Source) -> Iterator[Flag]:
    tracer = Tracer(source)
    always = _always_use_a_shell(source)
    seen: set[SgNode] = set()
    for call in source.calls(_STARTS_PROGRAM[source.family]):
        if always.fullmatch(call.name):
            script = [call.argument(0, "cmd", "command")]
        elif command := _given_to_wrapper(call, tracer):
            script = [command]
        else:
            script = _script_by_option(call, source, tracer) or [_script_in_list(call, tracer)]
        holes = holes_in(tracer.joined(script))
        # One command line may be run in two ways, such as here or on a remote host.
        if not seen.issuperset(hole.joint or call.node for hole in holes):
            seen.update(hole.joint or call.node for hole in holes)
            yield from injection(
                "shell-injection", source, call.node, holes, _shell_option(call, tracer)
            )


def _always_use_a_shell(source: Source) -> re.Pattern[str]:
    """Names are taken from the imports, since `exec` and `system` also mean other things."""
    text = source.text
    if source.family == "python":
        imported = " ".join(re.findall(r"from os import (\([^)]*|.*)", text))
        bare = re.findall(r"\b(?:system|popen)\b", imported)
        return re.compile("|".join([_PYTHON_ALWAYS.pattern, *bare]))
    modules = re.findall(rf"\b(\w+)\s*(?:=\s*require\(|from\s*){_NODE_MODULE}", text)
    owners = "|".join(
        ["child_process", "childProcess", "shell(?:js)?", rf"require\({_NODE_MODULE}\)", *modules]
    )
    names = [rf"(?:{owners})\.exec(?:Sync)?", "execSync"]
    if source.family == "javascript" and re.search(_NODE_MODULE, text):
        names += ["exec", r"(?:\w+\.)?promisify\((?:\w+\.)?exec\)"]
        names += re.findall(r"\bexec(?:Sync)?(?:\s+as|:)\s+(\w+)", text)
        names += re.findall(r"\b(\w+)\s*=\s*(?:\w+\.)?promisify\([^\n]*\bexec\)", text)
    return re.compile("|".join(names))


def _given_to_wrapper(call: Call, tracer: Tracer) -> SgNode | None:
    """A project's own helper is known by its name, and by being given a whole command line."""
    if re.search(_WRAPPER + "$", call.method):
        shape = _COMMAND_LINE
    elif (
        _MAY_RUN.search(call.method)
        and not _NO_SHELL.search(call.name)
        and not _shell_option(call, tracer)
    ):
        shape = _KNOWN_COMMAND_LINE
    else:
        return None
    return next((a for a in call.arguments[:2] if shape.match(outline(tracer.pieces(a)))), None)


def _shell_option(call: Call, tracer: Tracer) -> SgNode | None:
    options = entries(tracer.written(call.arguments[-1])) if call.arguments else {}
    return (call.keywords | options).get("shell")


def _script_by_option(call: Call, source: Source, tracer: Tracer) -> list[SgNode | None]:
    option = _shell_option(call, tracer)
    if not option or option.kind() in ("false", "none", "undefined"):
        return []
    # Where it depends on the platform or the caller, only a line built from text is asked about.
    if option.kind() not in ("true", "string"):
        first = call.argument(0)
        is_text = first and _COMMAND_LINE.match(outline(tracer.pieces(first)))
        return [first] if is_text else []
    if source.family == "javascript":
        return [*call.arguments[:-1]]
    command = call.argument(int(call.method == "to_thread"), "args", "cmd", "command")
    # Of a list, only the first item is a script; the rest become its arguments.
    return [*parts(command)[:1]] if command and command.kind() == "list" else [command]


def _words(argument: SgNode, tracer: Tracer) -> list[SgNode]:
    listing = tracer.written(argument)
    if listing.kind() == "composite_literal":
        return parts(parts(listing)[-1])
    return parts(listing) if listing.kind() in ("list", "array") else [argument]


def _program(word: SgNode, tracer: Tracer) -> str:
    return word.text() if word.text() == "shell" else outline(tracer.pieces(word))


def _script_in_list(call: Call, tracer: Tracer) -> SgNode | None:
    """What follows `sh -c`, or what `ssh` hands to the shell at the other end."""
    words = [word for argument in call.arguments for word in _words(argument, tracer)]
    if len(words) > 1 and "ssh" in (call.name, words[0].text().strip("\"'`")):
        pieces = tracer.pieces(words[-1])
        is_built = _KNOWN_COMMAND_LINE.match(outline(pieces))
        is_open = any(hole.is_outside_text or hole.is_parameter for hole in holes_in(pieces))
        return words[-1] if is_built and is_open else None
    for position, word in enumerate(words[:-1]):
        if _RUN_OPTION.fullmatch(word.text().strip("\"'`")):
            earlier = [call.name, *(_program(word, tracer) for word in words[:position])]
            if any(map(_SHELL.fullmatch, earlier[-3:])):
                return words[position + 1]
    return None


_DASH_C = r"""["'`](?:ssh|-[a-z]{0,3}c|/[cC]|-Command)["'`]"""
_QUOTED_PROGRAM = rf"[\"'`]{_PROGRAMS}"
RULE = Rule(
    find,
    {
        "python": rf"system\(|popen\d?\(|shell\s*=|get(?:status)?output|_shell\("
        rf"|{_DASH_C}|{_WRAPPER}|{_QUOTED_PROGRAM}",
        "javascript": rf"child_?[pP]rocess|shell(?:js|:|\.exec)|execSync"
        rf"|{_WRAPPER}|{_QUOTED_PROGRAM}",
        "go": rf"{_DASH_C}|{_WRAPPER}|{_QUOTED_PROGRAM}",
        "shell": r"\s-[a-z]{0,3}c\s|\bssh\s",
    },
    guard_cue=GUARD_CUE,
)
