"""Follows npm, pnpm, yarn and bun into the scripts of package.json."""

import re
from dataclasses import replace
from fnmatch import fnmatchcase
from posixpath import dirname
from typing import TYPE_CHECKING

from bot.checks.discovery import commands
from bot.checks.discovery.documents import table, text
from bot.checks.discovery.files import Files, joined
from bot.checks.discovery.meaning import Kind, Meaning, named, together
from bot.checks.discovery.shell import Words

if TYPE_CHECKING:
    from bot.checks.discovery.reader import Reader

MANAGERS = ("npm", "pnpm", "yarn", "bun")

_FOLDER_OPTION = re.compile(r"(--prefix|--cwd|--dir|-C)(=|$)")
_WORKSPACE_OPTION = re.compile(r"(--filter|-F|--workspace|-w|workspace)(=|$)")
_EVERYWHERE = {"-r", "--recursive", "--workspaces", "-ws", "workspaces", "foreach"}
_ON_INSTALL = ("install", "prepare", "prepublish")


def scripts(files: Files, folder: str) -> dict[str, str]:
    found = table(files.json(files.nearest(folder, "package.json")), "scripts")
    return {name: text(script) for name, script in found.items()}


def read(reader: "Reader", words: Words, folder: str) -> Meaning | None:
    name = commands.program(words[0])
    plain = [word for word in words[1:] if not word.startswith("-")]
    if name in MANAGERS:
        found = _manager(reader, words, folder)
    elif name == "node" and words[1:2] == ("--run",) and plain:
        found = _script(reader, plain[0], folder)
    elif name in ("run-s", "run-p", "npm-run-all", "npm-run-all2"):
        patterns = [word.partition(" ")[0] for word in plain]
        chosen = (s for s in scripts(reader.files, folder) for p in patterns if fnmatchcase(s, p))
        found = together(_script(reader, script, folder) for script in chosen)
    elif name == "concurrently":
        lines = (re.sub(r"^(npm|pnpm|yarn):", "run-s ", word) for word in plain)
        found = together(reader.script(line, folder) for line in lines)
    elif name in ("turbo", "lerna") and (tasks := [word for word in plain if word != "run"]):
        found = _in_workspaces(reader, tasks[0])
    else:
        return None
    return found and replace(found, programs=found.programs | {name})


def _manager(reader: "Reader", words: Words, folder: str) -> Meaning | None:
    rest: list[str] = []
    everywhere = False
    remaining = iter(words[1:])
    for word in remaining:
        if word == "--":
            break
        if _FOLDER_OPTION.match(word):
            folder = joined(folder, word.partition("=")[2] or next(remaining, ""))
        elif _WORKSPACE_OPTION.match(word) and (words[0], word) != ("pnpm", "-w"):
            everywhere = bool(word.partition("=")[2] or next(remaining, ""))
        elif word in _EVERYWHERE:
            everywhere = True
        elif word not in ("run", "run-script") and (rest or not word.startswith("-")):
            rest.append(word)
    builtin, known = commands.recognise(words), scripts(reader.files, folder)
    if builtin and builtin.kind is Kind.INSTALL:
        if "--ignore-scripts" in words:
            return builtin
        hooks = together(_with_hooks(reader, name, folder) for name in _ON_INSTALL)
        return replace(builtin, refusal=hooks.refusal, files=hooks.files)
    if builtin or not rest:
        return builtin
    script = "test" if rest[0] == "t" else rest[0]
    if everywhere:
        return _in_workspaces(reader, script)
    if script in known:
        return _script(reader, script, folder)
    if words[0] != "npm" and (program := commands.recognise(tuple(rest))) and program.kind:
        return reader.command(tuple(rest), folder)
    return Meaning() if "--if-present" in words else named(script, Meaning(unknown=script))


def _script(reader: "Reader", name: str, folder: str) -> Meaning:
    return named(name, _with_hooks(reader, name, folder))


def _with_hooks(reader: "Reader", name: str, folder: str) -> Meaning:
    known = scripts(reader.files, folder)
    top = dirname(reader.files.nearest(folder, "package.json"))
    return together(reader.script(known.get(when + name, ""), top) for when in ("pre", "", "post"))


def _in_workspaces(reader: "Reader", name: str) -> Meaning:
    """Every package with a script of that name may be meant."""
    folders = [dirname(path) for path in reader.files.named("package.json") if "/" in path]
    return named(name, together(_with_hooks(reader, name, folder) for folder in folders))
