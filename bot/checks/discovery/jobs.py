"""Turns a job's steps into checks, each with the installs that came before it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from bot.checks.check import Check, Step
from bot.checks.discovery import installs, pre_commit, tox
from bot.checks.discovery.files import joined
from bot.checks.discovery.listing import Listing
from bot.checks.discovery.meaning import Kind, Meaning, is_shipping, kind_named
from bot.checks.discovery.reader import Reader
from bot.checks.discovery.shell import Statement, has_control_flow, statements
from bot.checks.discovery.unresolved import obstacle_in, obstacle_in_env, readable, usable
from bot.wording import clipped, counted

_ACTIVATES = re.compile(r"(source|\.) \S*/activate$|set -")
_OUTSIDE = re.compile(r"/(?!dev/|tmp/)|~|\.\./")
_MACHINE_WIDE = re.compile(r" --(system|user|with-deps|break-system-packages)(?!\S)")


@dataclass
class Job:
    reader: Reader
    listing: Listing
    name: str
    source: str
    filters: tuple[tuple[str, ...], ...] = ()
    required: bool = True
    elsewhere: str = ""
    """Why none of it is for this machine or for a change under review."""
    service: str = ""
    """What its tests need. Linters and builds run without."""
    env: Mapping[str, str] = field(default_factory=dict)
    seen: set[str] = field(default_factory=set)
    """Shared between the runs of a matrix."""

    def __post_init__(self) -> None:
        self._installs: list[Step] = []
        self._needs = Meaning()
        self._blocked = ""
        self._skipped: list[tuple[str, str]] = []
        self._earlier = frozenset(self.seen)

    def run(self, step: Step, title: str = "", required: bool = True) -> None:
        script, folder, prelude = step.command, joined("", step.folder), []
        whole = self.reader.script(script, folder)
        parts = statements(script)
        computes = any(p.assigns and self.reader.statement(p, folder).kind for p in parts)
        if whole.kind >= Kind.BUILD and len(parts) > 1 and (computes or has_control_flow(script)):
            self._take(replace(step, command=script.strip(), folder=folder), whole, title, required)
            return
        skipped, folders = len(self._skipped), [folder]
        for part in parts:
            meaning, words = self.reader.statement(part, folders[-1]), (*part.commands, ("",))[0]
            if part.simple and words[0] in ("cd", "pushd", "popd"):
                back = words[0] == "popd" or words[1:] == ("-",)
                folders = (
                    folders[:-1] or folders if back else [*folders, joined(folders[-1], words[-1])]
                )
            elif _ACTIVATES.match(part.text) and part.simple:
                place = f'cd "$GITHUB_WORKSPACE/{folders[-1]}"; {part.text}; cd "$OLDPWD"'
                prelude += [] if words[0] == "set" else [place]
            elif part.assigns and not meaning.obstacle:
                prelude.append(part.text)
            else:
                here = Step(part.text, folders[-1], step.env, "\n".join(prelude))
                self._take(here, _with_writes(part, meaning), title, required)
        if whole.kind < Kind.INSTALL and len(self._skipped) > skipped and _is_exam(title):
            self.cannot_run(title, *self._skipped[skipped], required)

    def skip(self, command: str, why: str) -> None:
        self._skipped.append((command, why))

    def cannot_run(self, title: str, command: str, why: str, required: bool = True) -> None:
        """Something that is evidently a check."""
        self._list(Step(command), Meaning(Kind.LINT), title, why, required)

    def finish(self) -> None:
        """A job without a check is listed once, and counts if its name says that it is one."""
        if self.seen:
            return
        self.seen.add(self.name)
        command, why = (*self._skipped, ("", "Nothing in it is recognised as a check."))[0]
        why = self.elsewhere or Meaning(service=self.service).obstacle or why
        required = self.required and not self.elsewhere and bool(command) and _is_exam(self.name)
        check = Check(self.name, _brief(command), False, why, required, self.source)
        self.listing.add(replace(check, filters=self.filters, recognised=False), Kind.NOTHING)

    def _take(self, step: Step, meaning: Meaning, title: str, required: bool) -> None:
        obstacle = meaning.obstacle or obstacle_in(step)
        if meaning.kind >= Kind.BUILD and not (
            meaning.kind is Kind.BUILD and is_shipping(self.name)
        ):
            service = Meaning(service=self.service if meaning.kind is Kind.TEST else "").obstacle
            why = (
                obstacle
                or service
                or self._blocked
                or obstacle_in_env(step, self.env, meaning.kind)
            )
            self._list(
                step, meaning, title, why, required and (not why or meaning.kind > Kind.BUILD)
            )
        if meaning.service:
            self.service = self.service or meaning.service
        if meaning.kind is Kind.INSTALL and not meaning.obstacle:
            self._blocked = self._blocked or obstacle
        if obstacle:
            self.skip(step.command, obstacle)
        elif Kind.NOTHING < meaning.kind <= Kind.BUILD:
            self._installs.append(self._adapted(step, meaning))
            programs, files = (
                self._needs.programs | meaning.programs,
                self._needs.files | meaning.files,
            )
            self._needs = Meaning(programs=programs, files=files)

    def _adapted(self, step: Step, meaning: Meaning) -> Step:
        env, command = usable({**self.env, **step.env}), step.command
        if meaning.kind is Kind.INSTALL:
            command = _MACHINE_WIDE.sub("", command)
        if "TOXENV" in env:
            env["TOXENV"] = tox.environments(env["TOXENV"])
        if "tox" in meaning.programs:
            command = tox.for_this_python(command, "TOXENV" in env)
        if meaning.programs & pre_commit.PROGRAMS:
            env["SKIP"] = pre_commit.skip_list(self.reader, env.get("SKIP", ""))
            self.listing.files.update(*(hook.files for _, hook in pre_commit.hooks(self.reader)))
        prelude = "\n".join(line for line in step.prelude.splitlines() if line == readable(line))
        return Step(readable(command), readable(step.folder), env, prelude)

    def _list(self, step: Step, meaning: Meaning, title: str, why: str, required: bool) -> None:
        step = self._adapted(step, meaning)
        variant = _variant(step)
        if variant in self._earlier:
            return
        self.seen.add(variant)
        why = self.elsewhere or why
        programs = meaning.programs | self._needs.programs
        before = (
            () if why else installs.completed(self.reader.files, programs, self._installs, step)
        )
        makes_own = any(re.match(r"uv (sync|venv|run)", s.command) for s in (*before, step))
        without = self._skipped and f"It runs without `{_brief(self._skipped[0][0])}`"
        if len(self._skipped) > 1:
            without = f"{without} and {counted(len(self._skipped) - 1, 'other command')}"
        title = readable(title) or _brief(step.command)
        check = Check(
            name=clipped(f"{self.name}: {title}" if self.name else title, 80),
            runs_here=not why,
            reason=why or (f"{without}." if without else ""),
            required=required and self.required and not self.elsewhere,
            source=self.source,
            installs=before,
            virtualenv=bool(programs & (installs.PYTHON | installs.STANDALONE)) and not makes_own,
            filters=self.filters,
            **vars(step),
        )
        self.listing.add(check, meaning.kind)
        self.listing.files |= meaning.files | self._needs.files
        self.listing.programs |= meaning.programs


def _is_exam(name: str) -> bool:
    """Alone, "check" and "CI" also name bots that label or greet."""
    return (
        kind_named(re.sub(r"(?i)(?<![a-z-])(checks?|ci|verify|validate|coverage)\b", "", name))
        >= Kind.LINT
    )


def _with_writes(part: Statement, meaning: Meaning) -> Meaning:
    """Writing a file prepares for later steps, as long as the file is in the copy."""
    targets = [
        target for target in part.writes if not re.match(r"/dev/|.*_(OUTPUT|SUMMARY)", target)
    ]
    if meaning.kind > Kind.PREPARATION or not (targets or meaning.kind):
        return meaning
    paths = [*targets, *(word for words in part.commands if meaning.kind for word in words[1:])]
    outside = next(filter(_OUTSIDE.match, paths), "")
    return replace(
        meaning, kind=Kind.PREPARATION, unknown=meaning.unknown or (outside and _brief(part.text))
    )


def _variant(step: Step) -> str:
    """The same for runs of a matrix that differ only in versions."""
    chosen = [step.folder, step.command, *(step.env.get(n, "") for n in ("TOXENV", "NOXSESSION"))]
    return re.sub(r"\bpy(py)?[\d.]*\b(-[\w-]+)?|\d+\.[\d.x]+|\+\w+", "", " ".join(chosen))


def _brief(command: str) -> str:
    return clipped(" ".join(readable(command).split()), 60)
