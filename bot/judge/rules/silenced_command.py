"""A shell script that used to stop when a command failed, and now goes on."""

import re
from collections.abc import Iterator, Sequence

from bot.judge.change import Hit
from bot.judge.rules.syntax import without_layout
from bot.judge.rules.versions import ChangedCode

_SILENCED = re.compile(r"(?P<command>[^#]*?[^#\s])(?:\s+2>\s*/dev/null)?\s*\|\|\s*(?:true|:)\s*")
_EXPECTED_TO_FAIL = re.compile(
    r"\b(?:rm|rmdir|p?kill|killall|umount|stop|down|grep|read|diff|wait|unset|which|command -v)\b"
)
_FATAL = re.compile(r"([^|#]{1,500})\|\| *(?:exit|die|fail|fatal|return 1)\b")
_STOPS_ON_ERROR = re.compile(r"(?m)^(?:set|#!\S+) +(?:-[a-z]*e[a-z]*\b|.*-o errexit).*")


def hits(files: Sequence[ChangedCode]) -> Iterator[Hit]:
    """`|| true` is everyday shell, so it counts only when put on a command that had none."""
    for file in files:
        is_edited = file.change.removed and file.change.after
        if file.language.family != "shell" or file.is_test or not is_edited:
            continue
        old = file.removed_text.split("\n")
        fatal = {without_layout(found[1]) for found in map(_FATAL.match, old) if found}
        removed = fatal | set(map(without_layout, old))
        lines = file.change.after.split("\n")
        for number, line in enumerate(lines, 1):
            is_unchecked = number in file.change.added and without_layout(line) in fatal
            if is_unchecked and not _STOPS_ON_ERROR.search(file.change.after):
                yield file.hit("swallowed-error", [number], without_layout(line), "")
            found = number in file.change.added and "||" in line and _SILENCED.fullmatch(line[:500])
            if not found or _EXPECTED_TO_FAIL.search(line):
                continue
            is_explained = number - 1 in file.change.added and lines[number - 2].strip()[:1] == "#"
            if without_layout(found["command"]) in removed and not is_explained:
                yield file.hit("swallowed-error", [number], without_layout(line), "")
        stop = _STOPS_ON_ERROR.search(file.change.before)
        if (stop and not re.search(r"\bset +-\w*e|errexit|^#!.* -\w*e", file.change.after)) or (
            stop
            and "pipefail" in stop[0]
            and "pipefail" not in file.change.after
            and " | " in file.change.after
        ):
            yield file.loss("swallowed-error", 1, [file.line_before(stop.start())], stop[0], "")
