"""Code that said it was there to stop an injection, and is gone while what it guarded stays.

Checks take too many shapes to be known by their code, but their authors often name their purpose.
"""

import re
from collections.abc import Iterator, Sequence

from bot.judge.change import Hit
from bot.judge.rules.syntax import first_line, lines_of, without_layout
from bot.judge.rules.versions import ChangedCode

_PURPOSES = {
    "sql-injection": re.compile(r"(?i)\bsql[ _-]?injection"),
    "shell-injection": re.compile(r"(?i)\b(?:shell|command)[ _-]?injection|shell metachar"),
    "unsafe-eval": re.compile(r"(?i)\bcode[ _-]?injection|arbitrary code"),
}
_COMMENT = re.compile(r"\s*(?:#|//|/?\*|$)")
_DEFINES = re.compile(
    r"(?:(?:export|const|let|var|async|def|func|function) |\(.*?\) )*(\w+) ?[(=:]"
)
_REACH = 6
"""How many lines below a comment the code that it describes may start."""


def hits(files: Sequence[ChangedCode]) -> Iterator[Hit]:
    files = [file for file in files if not file.is_test and file.change.after]
    for question, purpose in _PURPOSES.items():
        suspects = [file for file in files if purpose.search(file.removed_text)]
        if not suspects or any(purpose.search(file.added_text) for file in files):
            continue
        added = without_layout("\n".join(file.added_text for file in files))
        for file in suspects:
            said = (n for n in sorted(file.change.removed) if purpose.search(_line(file, n)))
            found = (hit for n in said for hit in _unguarded(question, file, n, files, added))
            if hit := next(found, None):
                yield hit


def _unguarded(
    question: str, file: ChangedCode, said: int, files: Sequence[ChangedCode], added: str
) -> Iterator[Hit]:
    code = [n for n in range(said, said + _REACH) if _is_lost_code(file, n, added)]
    if not code:
        return
    scope = _scope_at(file, code[0])
    if scope and scope in file.after.definitions:
        yield _hit(question, file, scope, [said, *code])
        return
    # It described a helper or a pattern, so the loss is where that was used.
    defined = _DEFINES.match(_line(file, code[0]))
    name = scope.rpartition(".")[2] or (defined and defined[1])
    if not name or name in added:
        return
    for user in (other for other in files if name in other.removed_text):
        for number in sorted(user.change.removed):
            if re.search(rf"\b{re.escape(name)}\b", _line(user, number)):
                scope = _scope_at(user, number)
                if scope and scope in user.after.definitions:
                    yield _hit(question, user, scope, [number])


def _hit(question: str, file: ChangedCode, scope: str, gone: list[int]) -> Hit:
    line, code = first_line(file.after.definitions[scope][0]), without_layout(_line(file, gone[-1]))
    return file.loss(question, line, dict.fromkeys(gone), code, scope)


def _line(file: ChangedCode, number: int) -> str:
    return "".join(file.before.lines[number - 1 : number])


def _is_lost_code(file: ChangedCode, number: int, added: str) -> bool:
    code = re.sub(r"\s(?:#|//) .*", "", _line(file, number))
    is_code = number in file.change.removed and not _COMMENT.match(code)
    return is_code and without_layout(code) not in added


def _scope_at(file: ChangedCode, number: int) -> str:
    around = (
        scope
        for scope, nodes in file.before.definitions.items()
        if any(number in lines_of(node) for node in nodes)
    )
    return max(around, key=len, default="")
