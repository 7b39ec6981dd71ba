"""Versions, and the ranges that manifests hold them to."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

import semver
from packaging.version import Version as PythonVersion

from bot.packages.package import Ecosystem

Size = Literal["patch", "minor", "major"]

_COMPARISON = re.compile(r"(\^|~=|~>?|[<>!=]=|[<>=]?)\s*v?([\d*xX][\w.*+!-]*)")
_ONE_VERSION = re.compile(r"(\s*(?:\^|~=?|={0,3})\s*)(\d[\w.+!-]*)")


@dataclass(frozen=True, order=True)
class Version:
    order: Any
    text: str = field(compare=False)
    numbers: tuple[int, ...] = field(compare=False)
    """Three at least."""
    stable: bool = field(compare=False)
    variant: str = field(compare=False, default="")
    """Python's local label, such as cpu. Another variant is another product."""
    epoch: int = field(compare=False, default=0)

    def step_to(self, later: "Version") -> Size:
        if (self.epoch, self.numbers[0]) != (later.epoch, later.numbers[0]):
            return "major"
        if self.numbers[1] == later.numbers[1]:
            return "patch"
        return "minor" if self.numbers[0] else "major"


def parsed(ecosystem: Ecosystem, text: str) -> Version | None:
    try:
        if ecosystem == "PyPI":
            v = PythonVersion(text)
            numbers = v.release + (0,) * (3 - len(v.release))
            return Version(v, text, numbers, not v.is_prerelease, v.local or "", v.epoch)
        s = semver.Version.parse(text)
        return Version(s, text, (s.major, s.minor, s.patch), not s.prerelease)
    except ValueError:
        return None


def is_range(text: str) -> bool:
    """As against a tag, a path or an address."""
    return not _COMPARISON.sub("", text).strip(" ,|-")


def allows(ecosystem: Ecosystem, allowed: str, version: Version) -> bool:
    """One grammar covers npm, Cargo, Poetry and PEP 440. Pre-release labels are ignored."""
    bare = "^" if ecosystem == "crates.io" else "="
    choices = re.split(r"\|+", re.sub(r"(\S+) +- +(\S+)", r">=\1 <=\2", allowed))
    return any(
        all(
            _holds(sign or ("=" if "*" in bound else bare), bound, version, ecosystem == "PyPI")
            for sign, bound in _COMPARISON.findall(choice)
        )
        for choice in choices
    )


def moved(ecosystem: Ecosystem, allowed: str, wanted: Version) -> str | None:
    """The range to write for `wanted`. None when it is past a ceiling that somebody chose."""
    one = _ONE_VERSION.fullmatch(allowed.rstrip())
    if not one or re.search(r"\.[xX]", one[2]):
        return allowed if allows(ecosystem, allowed, wanted) else None
    sign, parts = one[1].strip(), len(one[2].split("."))
    # npm's own habit is to raise the floor; the others' is to leave a range that still fits.
    whole = ecosystem == "npm" and parts > 2
    if whole or (ecosystem == "PyPI" and not sign.strip("=")):
        return one[1] + wanted.text
    if allows(ecosystem, allowed, wanted):
        return allowed
    kept = wanted.text.partition("+")[0].split(".")
    return one[1] + ".".join([*kept, "0", "0"][:parts])


def _holds(sign: str, bound: str, version: Version, padded: bool) -> bool:
    """Python reads 1.2 as 1.2.0; the others read it as 1.2.*."""
    leading = re.match(r"[\d.]*", bound.rpartition("!")[2])
    given = tuple(int(n) for n in (leading[0] if leading else "").split(".") if n)
    width = max(len(given), len(version.numbers))
    have, floor = ((*numbers, *[0] * width)[:width] for numbers in (version.numbers, given))
    if sign[0] in "^~":
        first = next((at + 1 for at, number in enumerate(given) if number), len(given))
        fixed = {"^": first, "~=": len(given) - 1}.get(sign, min(len(given), 2))
        return have >= floor and have[:fixed] == floor[:fixed]
    if not padded or "*" in bound:
        have, floor = have[: len(given)], given
    if sign == "!=":
        return have != floor
    return ("<" if have < floor else ">" if have > floor else "=") in sign
