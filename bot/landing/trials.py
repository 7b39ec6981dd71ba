"""What the checks said of several pieces merged together, and whether that still holds."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field

from bot.checks.check import digest
from bot.checks.standing import Result
from bot.desk.look import Look
from bot.journal.database import Journal
from bot.landing.readiness import objection
from bot.work.piece import Work

_MOST_KEPT = 20


@dataclass(frozen=True)
class Trial:
    ground: str
    """A digest of the base and of the checks' settings."""
    base: str
    heads: Mapping[str, str]
    """By name, in landing order."""
    result: Result = "unknown"
    reason: str = ""
    culprits: Sequence[str] = ()
    check: str = ""
    output: str = ""
    flaky: bool = False
    runs: int = 0
    """Those that no kept result could answer."""
    left_out: Mapping[str, str] = field(default_factory=dict)


def untried(look: Look, works: Sequence[Work]) -> Trial:
    return Trial(_ground(look), look.base, {work.name: work.head for work in works})


class Trials:
    def __init__(self, journal: Journal, project: int) -> None:
        self._journal, self._mark = journal, f"together trials {project}"

    def like(self, trial: Trial) -> Trial | None:
        return next((old for old in self._all() if _is_same(old, trial)), None)

    def keep(self, trial: Trial) -> None:
        with self._journal.transaction():
            kept = [trial, *(old for old in self._all() if not _is_same(old, trial))]
            self._journal.set_mark(self._mark, list(map(asdict, kept[:_MOST_KEPT])))

    def green(self, look: Look) -> list[str]:
        """The most pieces that passed together as they are now, on the base as it is now."""
        ground = _ground(look)
        passed = [t for t in self._all() if t.result == "green" and t.ground == ground]
        heads = {(r.work.name, r.work.head) for r in look.rows if passed and not objection(r)}
        current = (list(t.heads) for t in passed if len(t.heads) > 1 and t.heads.items() <= heads)
        return max(current, key=len, default=[])

    def _all(self) -> list[Trial]:
        return [Trial(**stored) for stored in self._journal.mark(self._mark, [])]


def _is_same(one: Trial, other: Trial) -> bool:
    return (one.ground, one.heads) == (other.ground, other.heads)


def _ground(look: Look) -> str:
    return digest([look.trunk.head, repr(look.project.checks), look.project.setup])
