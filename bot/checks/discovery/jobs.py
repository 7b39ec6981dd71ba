"""Turns a job's steps into checks, each with the installs that came before it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from bot.checks.check import Check, Step
from bot.checks.discovery import installs, pre_commit
from bot.checks.discovery.listing import Listing
from bot.checks.discovery.meaning import Kind, Meaning, is_exam, is_shipping, together
from bot.checks.discovery.reader import Reader
from bot.checks.discovery.steps import adapted, steps_in, with_programs
from bot.checks.discovery.unresolved import brief, obstacle_in, obstacle_in_env, readable
from bot.wording import clipped, counted

VERSION = re.compile(r"\bpy(py)?[\d.]*\b(-[\w-]+)?|\d+\.[\d.x]+|\+\w+")


@dataclass
class Job:
    reader: Reader
    listing: Listing
    name: str
    source: str
    filters: tuple[tuple[str, ...], ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    seen: set[str] = field(default_factory=set)
    """What has been listed. The runs of a matrix share it."""
    required: bool = True
    elsewhere: str = ""
    """Why none of it is for this machine or for a change under review."""
    service: str = ""
    """What its tests need. Linters and builds run without."""
    blocked: str = ""
    """Why no check can run from here on."""

    def __post_init__(self) -> None:
        self._installs: list[Step] = []
        self._needs = Meaning()
        self._skipped: list[tuple[str, str]] = []
        self._earlier = frozenset(self.seen)

    def run(self, script: Step, title: str = "", required: bool = True) -> None:
        script = replace(script, command=with_programs(script.command, {**self.env, **script.env}))
        steps = list(steps_in(self.reader, script))
        has_check = any(meaning.kind >= Kind.BUILD for _, meaning in steps)
        unread = [(step, m) for step, m in steps if m.obstacle and m.kind is Kind.NOTHING]
        if is_exam(title) and unread and not has_check:
            self.cannot_run(title, unread[-1][0].command, unread[-1][1].obstacle, required)
        for step, meaning in steps:
            self._take(step, meaning, title, required)

    def skip(self, command: str, why: str) -> None:
        self._skipped.append((command, why))

    def cannot_run(self, title: str, command: str, why: str, required: bool = True) -> None:
        """Something that is evidently a check."""
        self._list(Step(command), Meaning(Kind.LINT), title, why, required)

    def finish(self) -> None:
        """A job without a check is listed once, and counts if its name says that it is one."""
        if not self.seen:
            self.seen.add(self.name)
            command, why = (*self._skipped, ("", "Nothing in it is recognised as a check."))[0]
            why = self.elsewhere or Meaning(service=self.service).obstacle or why
            self._mention(self.name, command, why, bool(command) and is_exam(self.name))

    def _take(self, step: Step, meaning: Meaning, title: str, required: bool) -> None:
        kind, obstacle = meaning.kind, meaning.obstacle or obstacle_in(step)
        own_env, step = step.env, replace(step, env={**self.env, **step.env})
        if kind >= Kind.LINT or (kind is Kind.BUILD and not is_shipping(self.name)):
            service = Meaning(service=self.service if kind is Kind.TEST else "").obstacle
            why = obstacle or service or obstacle_in_env(step, own_env, kind) or self.blocked
            if not (why or self._has_folder(step.folder)):
                why, required = f"It works in {step.folder}, which is not in the commit.", False
            self._list(step, meaning, title, why, required and (not why or kind > Kind.BUILD))
        else:
            self.service = self.service or meaning.service
            if meaning.refusal and not self.elsewhere and not self._earlier:
                self._mention(f"{self.name}: {brief(step.command)}", step.command, obstacle)
        if kind is Kind.INSTALL and not meaning.obstacle:
            self.blocked = self.blocked or obstacle
        if obstacle:
            self.skip(step.command, obstacle)
        elif Kind.NOTHING < kind <= Kind.BUILD and self._has_folder(step.folder):
            if kind is Kind.PREPARATION and self._skipped:
                # It may be moving something that a skipped command would have made.
                step = replace(step, command=f"(\n{step.command}\n) || true")
            self._installs.append(adapted(self.reader, step, meaning))
            self._needs = together([self._needs, meaning])

    def _has_folder(self, folder: str) -> bool:
        made = any(folder.rpartition("/")[2] in step.command for step in self._installs)
        return made or self.reader.files.has_folder(folder)

    def _list(self, step: Step, meaning: Meaning, title: str, why: str, required: bool) -> None:
        step = adapted(self.reader, step, meaning)
        chosen = (step.env.get(name, "") for name in ("TOXENV", "NOXSESSION"))
        variant = VERSION.sub("", " ".join([step.folder, step.command, *chosen]))
        if variant in self._earlier:
            return
        self.seen.add(variant)
        why, used = self.elsewhere or why, together([self._needs, meaning])
        files, title = self.reader.files, readable(title) or brief(step.command)
        before = () if why else installs.completed(files, used.programs, self._installs, step)
        check = Check(
            name=clipped(f"{self.name}: {title}" if self.name else title, 80),
            runs_here=not why,
            reason=why or self._left_out(),
            required=required and self.required and not self.elsewhere,
            source=self.source,
            installs=before,
            virtualenv=installs.virtualenv(used.programs, (*before, step)),
            filters=self.filters,
            **vars(step),
        )
        self.listing.add(check, meaning.kind)
        self.listing.programs |= meaning.programs
        self.listing.files |= used.files
        if meaning.programs & pre_commit.PROGRAMS:
            self.listing.files.update(*(hook.files for _, hook in pre_commit.hooks(self.reader)))

    def _mention(self, name: str, command: str, why: str, required: bool = False) -> None:
        required = required and self.required and not self.elsewhere
        check = Check(clipped(name, 80), brief(command), False, why, required, self.source)
        self.listing.add(replace(check, filters=self.filters, recognised=False), Kind.NOTHING)

    def _left_out(self) -> str:
        if not self._skipped:
            return ""
        others = len(self._skipped) - 1
        more = f" and {counted(others, 'other command')}" if others else ""
        return f"It runs without `{brief(self._skipped[0][0])}`{more}."
