"""Warnings about work that fails together, each of which keeps its identity as it changes."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from bot.desk.look import Look
from bot.forecast.warnings import REOPEN_SECONDS
from bot.journal import events
from bot.journal.database import Journal
from bot.landing.trials import Trial


@dataclass(frozen=True)
class Breakage:
    id: str
    base: str
    heads: Mapping[str, str]
    """Of the culprits, when they failed."""
    check: str
    output: str
    public: bool = False
    moved: Sequence[str] = ()
    gone: Sequence[str] = ()
    """Landed or deleted. Without either, one that has ended was seen to pass."""
    ended_at: float = 0

    @property
    def holds(self) -> bool:
        return not (self.ended_at or self.moved)


class Breakages:
    def __init__(self, journal: Journal, project: int) -> None:
        self._journal, self._project = journal, project
        self._subject = f"together {project}"

    def all(self) -> list[Breakage]:
        """The open ones and the lately ended."""
        return [Breakage(**stored) for stored in self._journal.mark(self._subject, [])]

    def holding(self, look: Look) -> list[Breakage]:
        """Those that this look shows with the very commits that failed."""
        now = (_reviewed(one, look) for one in self.all() if not one.ended_at)
        shown = {row.work.name for row in look.rows}
        return [one for one in now if one.holds and shown.issuperset(one.heads)]

    def update(self, look: Look, trial: Trial | None = None) -> None:
        with self._journal.transaction():
            before = self.all()
            now = [b for b in before if not b.ended_at or b.ended_at > look.at - REOPEN_SECONDS]
            now = _after(trial, now, look.at) if trial else now
            now = [one if one.ended_at else _reviewed(one, look) for one in now]
            if now != before:
                self._journal.set_mark(self._subject, list(map(asdict, now)))
                events.record(self._journal, self._project, self._subject, "changed")


def _after(trial: Trial, known: list[Breakage], now: float) -> list[Breakage]:
    if trial.result == "green":
        passed = trial.heads.keys()
        return [
            replace(one, ended_at=now) if not one.ended_at and one.heads.keys() <= passed else one
            for one in known
        ]
    if not (heads := {name: trial.heads[name] for name in trial.culprits}):
        return known
    id = next((one.id for one in known if one.heads.keys() == heads.keys()), str(now))
    others = (one for one in known if one.id != id)
    return [*others, Breakage(id, trial.base, heads, trial.check, trial.output)]


def _reviewed(one: Breakage, look: Look) -> Breakage:
    """New commits may have mended it, but only a run can tell."""
    heads = {work.name: work.head for work in look.works}
    if gone := [name for name in one.heads if name not in heads]:
        return replace(one, gone=gone, ended_at=look.at)
    moved = [name for name, head in one.heads.items() if heads[name] != head]
    pushed = {work.name for work in look.for_public.works}
    return replace(one, moved=moved, public=not moved and pushed.issuperset(one.heads))
