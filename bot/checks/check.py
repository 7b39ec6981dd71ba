"""A check, and the plan that lists a project's checks."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal


@dataclass(frozen=True)
class Step:
    """A piece of shell, and where it runs."""

    command: str
    folder: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    prelude: str = ""
    """Assignments that came before it in the same script."""


@dataclass(frozen=True)
class Check:
    name: str
    command: str
    runs_here: bool = True
    reason: str = ""
    """Why it cannot run here; if it can, what it runs without."""
    required: bool = True
    source: str = "config"
    folder: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    prelude: str = ""
    installs: tuple[Step, ...] = ()
    setup: str = ""
    teardown: str = ""
    virtualenv: Literal["", "bare", "pip"] = ""
    """A bare one sees the machine's packages, which stand in for those of CI's image."""
    filters: tuple[tuple[str, ...], ...] = ()
    """Lists of `paths` patterns. It applies if any list matches, or if there is none."""
    recognised: bool = True
    """False for something CI does that is listed only to say that it is not run."""

    @property
    def step(self) -> Step:
        return Step(self.command, self.folder, self.env, self.prelude)

    @property
    def work(self) -> str:
        """The same for checks that do the same, whatever they are called."""
        steps = [vars(step) for step in (*self.installs, self.step)]
        return digest([steps, self.setup, self.teardown, self.virtualenv])


@dataclass(frozen=True)
class Plan:
    checks: tuple[Check, ...] = ()
    problems: tuple[str, ...] = ()
    """Sentences about files that could not be read."""
    files: frozenset[str] = frozenset()
    """The files that define the checks, and the scripts they call. A folder ends in a slash."""
    setup: str = ""
    """The project's own, which runs before every check."""

    @cached_property
    def keys(self) -> dict[str, str]:
        """What each check's result is stored under, by name."""
        return {check.name: digest([self.setup, check.work]) for check in self.checks}

    def to_json(self) -> dict[str, Any]:
        checks = [vars(c) | {"installs": list(map(vars, c.installs))} for c in self.checks]
        return {
            "checks": checks,
            "problems": self.problems,
            "files": sorted(self.files),
            "setup": self.setup,
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Plan":
        def restored(check: dict[str, Any]) -> Check:
            installs = tuple(Step(**step) for step in check["installs"])
            filters = tuple(map(tuple, check["filters"]))
            return replace(Check(**check), installs=installs, filters=filters)

        checks = tuple(map(restored, stored["checks"]))
        return cls(checks, tuple(stored["problems"]), frozenset(stored["files"]), stored["setup"])


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]
