"""pip's requirements files. Only an exact pin locks a version."""

import re
from collections.abc import Iterator

from bot.packages.reading import Locked, Refused

_COMMENT = re.compile(r"(?:^|\s)#.*")
_REQUIREMENT = re.compile(
    r"(\w[\w.-]*+)\s*+(?:\[[^\]]*+\])?\s*+\(?\s*+((?:[<>]|[=!~]=)[^;]*+)?(?:;|$)"
)
_PIN = re.compile(r"(?:^|,)\s*+===?\s*+v?(\d[\w.!+-]*+)\s*+(?:[,)]|$)")
_ELSEWHERE = re.compile(r"[-.]|.*(?:[/\\@]|\$\{|\.(?:whl|zip|tar\.\w+)\b)")
_INDEX = re.compile(r"(?:-i|--index-url)[\s=]*+(\S+)")
_INCLUDE = re.compile(r"\n[ \t]*+(?:-[rc]|--requirement|--constraint)[ \t=]*+(\S+)")


def pins(text: str) -> Iterator[Locked]:
    lines = list(_lines(text))
    indexes = [found[1].strip("\"'") for _, line in lines if (found := _INDEX.match(line))]
    for number, line in lines:
        if requirement := _REQUIREMENT.match(re.split(r"\s--", line, maxsplit=1)[0]):
            if pin := _PIN.search(requirement[2] or ""):
                yield requirement[1], pin[1], indexes[-1] if indexes else ""
        elif not _ELSEWHERE.match(line):
            raise Refused(f"line {number} is not a requirement")


def includes(text: str) -> list[str]:
    """The files that it names with -r or -c, relative to itself."""
    return [name.strip("\"'") for name in _INCLUDE.findall("\n" + text)]


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Without comments, and with continuations joined."""
    parts = []
    for number, written in enumerate([*text.split("\n"), ""], 1):
        line = (_COMMENT.sub("", written) if "#" in written else written).rstrip()
        parts.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            if whole := "".join(parts).strip():
                yield number - len(parts) + 1, whole
            parts = []
