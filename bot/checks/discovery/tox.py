"""Follows tox and nox into what their environments run."""

import re
from configparser import Error, RawConfigParser
from dataclasses import replace
from typing import TYPE_CHECKING

from bot.checks.discovery import commands
from bot.checks.discovery.documents import many, table, texts
from bot.checks.discovery.files import Files
from bot.checks.discovery.meaning import Kind, Meaning, is_shipping, named, together
from bot.checks.discovery.shell import Words

if TYPE_CHECKING:
    from bot.checks.discovery.reader import Reader

_CHOICE = re.compile(r"(?<!\S)(?:-e ?|-s |--sessions?[ =]|--env[ =])(\S+)")
_UNCHOSEN = re.compile(
    r"(?:^|(?<=-m )|(?<=run )|(?<=--locked )|(?<=--frozen )|(?<=uvx )|(?<=&& )|(?<=bin/))"
    r"tox(?: run-parallel| run| r| p)?(?!\S)(?!.* (?:-[efm]|--env|--version))",
    re.MULTILINE,
)
_PYTHON = re.compile(r"\b(?:(?:py|pypy)\d[\d.]*|3\.\d+)t?\b")
_LIST_KEYS = ("envlist", "env_list")
_COMMAND_KEYS = ("commands_pre", "commands", "commands_post")


def read(reader: "Reader", words: Words, folder: str) -> Meaning | None:
    program = commands.program(words[0])
    if program not in ("tox", "nox"):
        return None
    chosen = ",".join(_CHOICE.findall(" ".join(words[1:]))).split(",")
    lines = _nox_lines if program == "nox" else _tox_lines
    parts = []
    for name in chosen:
        found = together(reader.script(x, folder) for x in lines(reader.files, folder, name))
        is_python = not name or re.match(r"py(py)?(\d|\b)|\d|\$", name)
        tests = is_python or (found.kind is Kind.TEST and not is_shipping(name))
        parts.append(named("test" if tests else "build" if name == "docs" else name, found))
    whole = together(parts)
    # It installs what it runs.
    whole = replace(whole, programs=whole.programs & {"pre-commit", "prek"} | {program})
    return replace(whole, kind=Kind.INSTALL) if "--notest" in words else whole


def with_environment(script: str, names: str) -> str:
    """Spells out TOXENV, for each call that does not choose for itself."""
    return _UNCHOSEN.sub(lambda call: f"{call[0]} -e {names}", script)


def for_this_python(command: str) -> str:
    """One run with the machine's Python stands for the list of versions."""

    def once(choice: re.Match[str]) -> str:
        names = dict.fromkeys(_PYTHON.sub("py", choice[1]).split(","))
        return choice[0].removesuffix(choice[1]) + ",".join(names)

    return _CHOICE.sub(once, with_environment(command, "py"))


def is_configured(files: Files) -> bool:
    return bool(_tox_lines(files, "", "py"))


def _tox_lines(files: Files, folder: str, name: str) -> list[str]:
    parser = RawConfigParser(strict=False)
    path = files.first(folder, "tox.ini", "setup.cfg")
    try:
        parser.read_string(files.text(path))
    except Error:
        files.unread(path, "it is not an INI file")
    settings = {**_section(parser, "testenv"), **_section(parser, f"testenv:{name}")}
    parts = [settings]
    if not name:  # Then it runs those in its list.
        chosen = " ".join(v for k, v in _section(parser, "tox").items() if k in _LIST_KEYS)
        parts += (_section(parser, f"testenv:{env}") for env in re.findall(r"[\w.-]+", chosen))
    written = "\n".join(part.get(key, "") for part in parts for key in _COMMAND_KEYS).replace(
        "\\\n", " "
    )
    lines = [re.sub(r"^[\w!,{}-]+: |^- ?", "", line) for line in written.splitlines() if line]
    toml = files.toml(files.first(folder, "tox.toml")) or table(
        files.toml(files.first(folder, "pyproject.toml")), "tool", "tox"
    )
    tables = table(toml, "env_run_base") | table(toml, "env", name)
    for listed in (tables.get(key) for key in _COMMAND_KEYS):
        lines += (
            " ".join(texts(c)) for c in (listed if isinstance(listed, list) else many(listed))
        )
    return [re.sub(r"\{[^{}]*\}", "", re.sub(r"\{env_?python\}", "python", x)) for x in lines]


def _section(parser: RawConfigParser, name: str) -> dict[str, str]:
    return dict(parser[name]) if name in parser else {}


def _nox_lines(files: Files, folder: str, name: str) -> list[str]:
    """The literal words of each `session.run`, in that session or, with none chosen, in all."""
    source = files.text(files.first(folder, "noxfile.py"))
    function = re.escape(re.split(r"-\d|\(", name)[0].replace("-", "_"))
    body = re.search(rf"^def {function}\(.*?(?=^def |\Z)", source, re.MULTILINE | re.DOTALL)
    calls = re.findall(r"\.run\(([^)]*)", body[0] if body else source)
    return [" ".join(re.findall(r"""["']([^"']*)["']""", call)) for call in calls]
