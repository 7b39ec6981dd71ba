"""A Bats test that is switched off, or checks less than it did.

`@test "name" {` is not shell, so these files are read by line.
"""

import re
from collections.abc import Iterator, Sequence

from bot.judge.change import Hit
from bot.judge.rules.syntax import without_layout
from bot.judge.rules.versions import ChangedFile

_HEADING = re.compile(r"@test +(?P<name>.*\S) +\{")
_SKIP = re.compile(r"skip(?:\s|$)")
_ASSERTION = re.compile(r"(?:assert|refute)\w*(?:\s|$)|\[\[? ")
_OPENS, _CLOSES = re.compile(r"(?:if|case)\s"), re.compile(r"\b(?:fi|esac)$")

_Steps = dict[int, str]


def hits(files: Sequence[ChangedFile]) -> Iterator[Hit]:
    files = [file for file in files if file.path.endswith(".bats")]
    added = without_layout("\n".join(re.sub(r"(?m)^\s*#.*", "", f.added_text) for f in files))
    for file in files:
        before = _tests(file.change.before)
        for name, (line, steps) in _tests(file.change.after).items():
            if name not in before:
                continue
            old = before[name][1]
            skips = _skips(steps)
            if skips and not _skips(old):
                yield file.hit("weakened-test", skips[:1], "skip", name)
            lost = [
                number
                for number, step in old.items()
                if _ASSERTION.match(step)
                and number in file.change.removed
                and without_layout(step) not in added
            ]
            if lost and file.change.added.isdisjoint(steps):
                code = ";".join(without_layout(old[number]) for number in lost)
                yield file.loss("weakened-test", line, lost, code, name)


def _tests(text: str) -> dict[str, tuple[int, _Steps]]:
    """By name, each test's first line and its steps by line."""
    tests: dict[str, tuple[int, _Steps]] = {}
    steps: _Steps = {}
    for number, line in enumerate(text.split("\n"), 1):
        if heading := _HEADING.match(line):
            steps = {}
            name = heading["name"].strip("\"'")
            while name in tests:  # Older versions of Bats allow a name twice.
                name += "+"
            tests[name] = number, steps
        elif line.rstrip() == "}":
            steps = {}
        elif line.strip() and not line.lstrip().startswith("#"):
            steps[number] = line.strip()
    return tests


def _skips(steps: _Steps) -> list[int]:
    """Those that no condition guards."""
    depth, found = 0, []
    for number, step in steps.items():
        depth += bool(_OPENS.match(step)) - bool(_CLOSES.search(step))
        if not depth and _SKIP.match(step):
            found.append(number)
    return found
