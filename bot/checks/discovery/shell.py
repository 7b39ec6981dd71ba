"""Cuts a shell script into statements, and finds every command inside each."""

import re
import shlex
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from ast_grep_py import SgNode, SgRoot

from bot.checks.discovery.files import TooMuch

DEEPEST = 100

_ASSIGNMENTS = ("variable_assignment", "variable_assignments", "declaration_command")
# With these, a statement's meaning depends on its neighbours.
_CONTROL = re.compile(r"\bexit\b|\bset \+e|\$\?|PIPESTATUS|^\s*(test|\[\[?) ", re.MULTILINE)

Words = tuple[str, ...]


@dataclass(frozen=True)
class Statement:
    text: str
    commands: tuple[Words, ...]
    """Those in pipes, branches and substitutions too, without their leading assignments."""
    simple: bool
    """It is one command and nothing more."""
    assigns: bool
    writes: tuple[str, ...]
    """Where its output is redirected."""


@lru_cache(maxsize=1024)
def statements(script: str) -> tuple[Statement, ...]:
    """Split at line ends, `;` and `&&`. A script that does not parse stays whole."""
    # Each substitution is read again as a word of every command around it.
    changes = (1 if bracket == "(" else -1 for bracket in re.findall(r"[()]", script))
    if max(accumulate(changes, lambda depth, change: max(0, depth + change)), default=0) > DEEPEST:
        raise TooMuch(f"{DEEPEST} nested brackets")
    root = SgRoot(script, "bash").root()
    if root.find(kind="ERROR"):
        pieces = re.split(r"\n|&&|\|\||[;|`]|\$\(", re.sub(r"(?m)^\s*#.*|\\\n", " ", script))
        commands = tuple(words for piece in pieces if (words := _loose_words(piece)))
        return (Statement(script.strip(), commands, False, False, ()),)
    found: list[Statement] = []
    for node in root.children():
        if node.kind() == "&" and found:
            last = found.pop()
            found.append(Statement(last.text + " &", (*last.commands, ("&",)), False, False, ()))
        elif node.is_named() and node.kind() != "comment":
            found += _split(node)
    return tuple(found)


def has_control_flow(script: str) -> bool:
    return bool(_CONTROL.search(script))


def _split(node: SgNode) -> list[Statement]:
    body = node.field("body") if node.kind() == "redirected_statement" else None
    if body and len(chain := _chain(body)) > 1:
        # The grammar gives the whole chain a redirection that is its last command's.
        last = chain[-1].text() + node.text().removeprefix(body.text())
        return [*map(_statement, chain[:-1]), *statements(last)]
    return [_statement(link) for link in _chain(node)]


def _chain(node: SgNode) -> list[SgNode]:
    later = []
    while node.kind() == "list":
        parts = [part for part in node.children() if part.kind() != "comment"]
        if parts[1].kind() != "&&":
            break
        node = parts[0]
        later.append(parts[2])
    return [node, *reversed(later)]


def _statement(node: SgNode) -> Statement:
    targets = (r.field("destination") for r in node.find_all(kind="file_redirect"))
    return Statement(
        node.text().strip(),
        tuple(map(_words, node.find_all(kind="command"))),
        node.kind() == "command",
        node.kind() in _ASSIGNMENTS,
        tuple(word for t in targets if t and not (word := _unquoted(t.text())).isdigit()),
    )


def _words(command: SgNode) -> Words:
    parts = [command.field("name"), *command.field_children("argument")]
    return tuple(_unquoted(part.text()) for part in parts if part)


def _loose_words(piece: str) -> Words:
    words = [word.strip("\"'()") for word in piece.split()]
    while words and re.match(r"\w+=|(if|then|else|elif|fi|do|done|!|\{|\}|)$", words[0]):
        del words[0]
    return tuple(words)


def _unquoted(word: str) -> str:
    if not re.search(r"""["'\\]""", word):
        return word
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word
