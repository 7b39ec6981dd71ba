"""Follows make into its targets. The Makefile is read as text: even `make -n` runs code."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from bot.checks.discovery import commands
from bot.checks.discovery.files import Files, joined
from bot.checks.discovery.meaning import Meaning, named, together
from bot.checks.discovery.shell import Words

if TYPE_CHECKING:
    from bot.checks.discovery.reader import Reader

NAMES = ("GNUmakefile", "makefile", "Makefile")
LONGEST_LINE = 20_000

_ASSIGNMENT = re.compile(r"(?:export |override )?\s*([\w.-]+)\s*([:?+!]*)=\s*(.*)")
_RULE = re.compile(r"([^:=#\t][^:=#]*)::?(?!=)([^;#]*)(?:;(.*))?")
_REFERENCE = re.compile(r"\$\$|\$[({](?:call )?([\w.-]+)(?:,[^()]*)?[)}]")


class Makefile:
    def __init__(self, files: Files, path: str, folder: str) -> None:
        self.paths: set[str] = set()
        self.needs: dict[str, list[str]] = defaultdict(list)
        self.recipes: dict[str, list[str]] = defaultdict(list)
        self._values = {"MAKE": "make", "CURDIR": ".", "RM": "rm -f"}
        self._files, self._folder = files, folder
        self._read(path)

    @property
    def default(self) -> str:
        ordinary = (target for target in self.needs if not re.match(r"\.|.*%", target))
        return self._values.get(".DEFAULT_GOAL") or next(ordinary, "")

    def expanded(self, line: str, given: dict[str, str] | None = None) -> str:
        values, room = self._values | (given or {}), LONGEST_LINE

        def value(found: re.Match[str]) -> str:
            nonlocal room
            text = values.get(found[1], "") if found[1] else "$$"
            room -= len(text)
            return text if room > 0 else ""

        for _ in range(8):
            line = _REFERENCE.sub(value, line)
        return line.replace("$(shell ", "$(").replace("$$", "$")

    def _read(self, path: str) -> None:
        if path in self.paths:
            return
        self.paths.add(path)
        targets: list[str] = []
        lines = iter(re.sub(r"\\\n\s*", " ", self._files.text(path)).splitlines())
        for line in lines:
            if line.startswith("\t") and targets:
                self._files.spend(len(targets) - 1)
                for target in targets:
                    self.recipes[target].append(line)
            elif found := re.match(r"define\s+([\w.-]+)", line):
                body = iter(lambda: next(lines, "endef").strip(), "endef")
                self._values[found[1]] = "\n".join(body)
            elif found := _ASSIGNMENT.match(line.strip()):
                name, how, value = found.groups()
                before = self._values.get(name, "")
                value = value.partition(" #")[0].strip()
                self._values[name] = {"+": f"{before} {value}", "?": before or value}.get(
                    how, value
                )
            elif found := re.match(r"-?s?include\s+(.*)", line):
                for included in self.expanded(found[1]).split():
                    self._read(joined(self._folder, included))
            elif found := _RULE.match(line):
                targets = self.expanded(found[1]).split()
                needs = [] if "=" in found[2] else self.expanded(found[2]).split()
                self._files.spend(len(targets) * len(needs) // 100)
                for target in targets:
                    self.needs[target] += needs
                    self.recipes[target] += filter(None, [found[3]])


@lru_cache(maxsize=8)
def makefile(files: Files, path: str, folder: str) -> Makefile:
    return Makefile(files, path, folder)


def read(reader: "Reader", words: Words, folder: str) -> Meaning | None:
    if commands.program(words[0]) not in ("make", "gmake"):
        return None
    targets, given, file = [], {}, ""
    remaining = iter(words[1:])
    for word in remaining:
        if found := re.fullmatch(r"(-C|--directory=?|-f|--file=?)(.*)", word):
            value = found[2] or next(remaining, "")
            if found[1].startswith(("-C", "--d")):
                folder = joined(folder, value)
            else:
                file = value
        elif found := re.fullmatch(r"(\w+)=(.*)", word):
            given[found[1]] = found[2]
        elif not re.match(r"[-$\d]", word):
            targets.append(word)
    names = [file] if file else NAMES
    rules = makefile(reader.files, reader.files.first(folder, *names), folder)

    def contents(target: str) -> Meaning:
        def follow() -> Meaning:
            matching = [t for t in rules.needs if t == target or _is_pattern_for(t, target)]
            needs = (need for t in matching for need in rules.needs[t] if need in rules.needs)
            recipe = (rules.expanded(line, given) for t in matching for line in rules.recipes[t])
            lines = (re.sub(r"(?m)^[\s@+-]+", "", line) for line in recipe)
            return together([*map(contents, needs), *(reader.script(x, folder) for x in lines)])

        return reader.once(("make", folder, file, str(given), target), follow)

    goals = [named(target, contents(target)) for target in targets]
    whole = together(goals or [named("build", contents(rules.default))])
    if unread := rules.paths & reader.files.problems.keys():
        whole = replace(whole, refusal=f"calls {min(unread)}, a script too large to read")
    paths = {joined(folder, name) for name in names} | rules.paths - {""}
    return replace(whole, files=whole.files | paths, programs=whole.programs | {"make"})


def _is_pattern_for(pattern: str, target: str) -> bool:
    start, wildcard, end = pattern.partition("%")
    return bool(wildcard) and target.startswith(start) and target.endswith(end)
