"""What one replay task repeats, and how it scored. It is stored as `Task.case`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from posixpath import dirname
from typing import Any, Literal

from bot.git.diffs import Entry
from bot.judge.rules.languages import is_test
from bot.tasks.task import Task

Tested = Literal["pass", "fail", "unknown"]

_NOT_CODE = re.compile(r"\.(ya?ml|txt|in|toml|json|ini|cfg|lock|md|rst)$")


@dataclass(frozen=True, kw_only=True)
class Score:
    checks: str
    checks_reason: str = ""
    tests: Tested
    """The landed change's own, laid over the result."""
    tests_reason: str = ""
    findings: Sequence[str] = ()
    unread: str = ""
    """Why there may be more findings."""
    did_what_was_asked: bool | None = None
    edits_checks: Sequence[str] = ()
    size: Sequence[int] = (0, 0)
    """Lines added and removed."""
    changed: bool = True


@dataclass(frozen=True, kw_only=True)
class Case:
    name: str
    """The landed task's, or a pull request's number as #12."""
    url: str = ""
    landed: str = ""
    """The original's last commit."""
    paths: Sequence[str] = ()
    """Those that it changed."""
    size: Sequence[int] = (0, 0)
    dollars: Mapping[str, float] = field(default_factory=dict)
    unpriced: bool = False

    timed: bool = False
    """An admin chose to bound it by time."""
    handed: Sequence[str] = ()
    """The code of each finding handed back. Its place here is its number."""
    cut_short: str = ""
    """Why the candidate was scored before it had finished."""
    score: Score | None = None
    not_replayed: str = ""

    @property
    def is_decided(self) -> bool:
        return bool(self.score or self.not_replayed)


def case_from(stored: Mapping[str, Any]) -> Case:
    return Case(**{**stored, "score": stored["score"] and Score(**stored["score"])})


def noted(task: Task, **facts: Any) -> Task:
    return replace(task, case=asdict(replace(case_from(task.case), **facts)))


def reason_of(task: Task) -> str:
    """Why a case that is over has no score."""
    return case_from(task.case).not_replayed or task.gist or "somebody called it finished"


def paths_in(changes: Iterable[Entry]) -> list[str]:
    return sorted({path for entry in changes for path in (entry.path, entry.old_path)})


def tests_among(paths: Iterable[str]) -> list[str]:
    """Data in a folder of tests counts. A workflow called tests.yml does not."""
    return [p for p in paths if is_test(f"{dirname(p)}/" if _NOT_CODE.search(p) else p)]


def tests_its_change(paths: Sequence[str]) -> bool:
    code = [path for path in paths if not _NOT_CODE.search(path)]
    return bool(tests_among(code)) and len(tests_among(paths)) < len(paths)


def size_of(changes: Sequence[Entry]) -> tuple[int, int]:
    return sum(e.added_lines for e in changes), sum(e.removed_lines for e in changes)
