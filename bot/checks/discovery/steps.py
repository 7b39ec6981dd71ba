"""Cuts one of CI's scripts into steps that can be run or left out one by one."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from bot.checks.check import Step
from bot.checks.discovery import pre_commit, tox
from bot.checks.discovery.files import joined
from bot.checks.discovery.meaning import Kind, Meaning
from bot.checks.discovery.reader import Reader
from bot.checks.discovery.shell import Statement, has_control_flow, statements
from bot.checks.discovery.unresolved import brief, readable, usable
from bot.checks.scripts import VARIABLE

_ACTIVATES = re.compile(r"(source|\.) \S*/activate$")
_OUTSIDE = re.compile(r"/(?!dev/|tmp/)|~|\.\./")
_REPORT = re.compile(r".*GITHUB_(OUTPUT|STEP_SUMMARY)")
_MACHINE_WIDE = re.compile(r" --(system|user|with-deps|break-system-packages)(?!\S)")


def with_programs(script: str, env: Mapping[str, str]) -> str:
    """A line that starts with a variable, as in `$CARGO test`, is what the variable makes it."""

    def value(found: re.Match[str]) -> str:
        name = found[1].strip("{}")
        known = name in env and len(env[name]) < 500 and f"{name}=" not in script
        return env[name] if known else found[0]

    script = re.sub(rf"(?m)^{VARIABLE.pattern}(?!\S)", value, script, count=100)
    script = re.sub(r"(?m)^TOXENV=(\S+) tox$", r"tox -e \1", script)
    return tox.with_environment(script, env["TOXENV"]) if env.get("TOXENV") else script


def steps_in(reader: Reader, script: Step) -> Iterator[tuple[Step, Meaning]]:
    """A check that is spread over statements, as in `out=$(lint); test -z "$out"`, stays whole."""
    folders, prelude = [joined("", script.folder)], []
    whole, parts = reader.script(script.command, folders[0]), statements(script.command)
    computes = any(part.assigns and reader.statement(part, folders[0]).kind for part in parts)
    spread = len(parts) > 1 and (computes or has_control_flow(script.command))
    if whole.kind >= Kind.BUILD and spread:
        yield Step(script.command.strip(), folders[0], script.env), whole
        return
    for part in parts:
        folder = folders[-1]
        meaning, words = reader.statement(part, folder), part.commands[0] if part.simple else ("",)
        if words[0] == "popd" or words == ("cd", "-"):
            folders = folders[:-1] or folders
        elif words[0] in ("cd", "pushd"):
            folders.append(joined(folder, words[-1]))
        elif _ACTIVATES.match(part.text):
            prelude.append(f'cd "$GITHUB_WORKSPACE/{folder}"; {part.text}; cd "$OLDPWD"')
        elif part.assigns and not meaning.obstacle:
            prelude.append(part.text)
        elif meaning.kind > Kind.PREPARATION or not any(map(_REPORT.match, part.writes)):
            yield Step(part.text, folder, script.env, "\n".join(prelude)), _writing(part, meaning)


def adapted(reader: Reader, step: Step, meaning: Meaning) -> Step:
    """As it runs here: with this machine's Python, and installing only into the copy's home."""
    env, command = usable(step.env), step.command
    if meaning.kind is Kind.INSTALL:
        command = _MACHINE_WIDE.sub("", command)
    if "tox" in meaning.programs:
        command = tox.for_this_python(command)
    if meaning.programs & pre_commit.PROGRAMS:
        env["SKIP"] = pre_commit.skip_list(reader, env.get("SKIP", ""))
    prelude = "\n".join(line for line in step.prelude.splitlines() if line == readable(line))
    return Step(readable(command), readable(step.folder), env, prelude)


def _writing(part: Statement, meaning: Meaning) -> Meaning:
    """Writing a file prepares for later steps, as long as the file is in the copy."""
    targets = [target for target in part.writes if not target.startswith("/dev/")]
    if meaning.kind > Kind.PREPARATION or not (targets or meaning.kind):
        return meaning
    arguments = [word for words in part.commands if meaning.kind for word in words[1:]]
    outside = brief(part.text) if any(map(_OUTSIDE.match, targets + arguments)) else ""
    return replace(meaning, kind=Kind.PREPARATION, unknown=meaning.unknown or outside)
