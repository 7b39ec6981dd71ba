"""Each watch's switch, cursor and arithmetic, and the record of its looks."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Literal

from bot.journal import events
from bot.journal.database import Journal
from bot.journal.events import Act
from bot.secrets import mask
from bot.watches.seen import PARTLY, Seen
from bot.watches.sightings import Sightings, save

Mode = Literal["off", "tell", "agents"]

FAILING, RECOVERED = "failing", "recovered"
"""Kinds of event."""
SUBJECT = "watch "
NO_FORGE = "no forge"
"""The one cause that needs nobody."""


@dataclass(frozen=True)
class Standing:
    mode: Mode | None = None
    """None until somebody has switched it."""
    since: float = 0
    cursor: float | None = None
    counts_from: float = 0
    """The next look is the schedule's first time after this. At 0 it is due at once."""
    last_at: float | None = None
    last_outcome: str = ""
    last_reason: str = ""
    failing: str = ""
    """The cause that people were told of, until a look succeeds."""
    held: bool = False
    looks: int = 0
    could_not: Mapping[str, int] = field(default_factory=dict)
    """By cause. A look that saw only part of what it should have counts too."""
    findings: int = 0
    agents: int = 0

    cron: str = ""
    """This and the rest belong to a scheduled request."""
    request: str = ""
    agent: str = ""


@dataclass(frozen=True)
class Standings:
    journal: Journal
    project: int

    def all(self) -> dict[str, Standing]:
        rows = self.journal.run("SELECT * FROM watches WHERE project = ?", self.project)
        return {row["name"]: Standing(**json.loads(row["facts"])) for row in rows}

    def of(self, name: str) -> Standing:
        return self.all().get(name, Standing())

    def keep(self, name: str, standing: Standing) -> None:
        self.journal.run(
            "INSERT INTO watches VALUES (?, ?, ?3) ON CONFLICT DO UPDATE SET facts = ?3",
            *(self.project, name, json.dumps(asdict(standing))),
        )

    def switch(self, name: str, mode: Mode, act: Act, now: float) -> None:
        """It looks at once, unless it is a scheduled request, which waits for its time."""
        with self.journal.transaction():
            old = self.of(name)
            if old.mode == mode or not self.note(name, mode, act=act):
                return
            new = replace(old, mode=mode, held=False)
            if mode != "off":
                new = replace(new, counts_from=now if old.cron else 0)
            if old.mode in (None, "off"):
                new = replace(new, since=now, cursor=None)
            self.keep(name, new)
            for found in Sightings(self.journal, self.project, name).waiting():
                if mode != "agents":
                    save(self.journal, replace(found, waiting=False, note=""))

    def remove(self, name: str, act: Act) -> None:
        with self.journal.transaction():
            self.switch(name, "off", Act(act.actor), 0)
            if self.note(name, "removed", act=act):
                self.journal.run(
                    "DELETE FROM watches WHERE project = ? AND name = ?", self.project, name
                )

    def record(self, name: str, seen: Seen, at: float, is_on: bool) -> Standing:
        """Call inside a transaction."""
        old, reason = self.of(name), mask(seen.reason)
        outcome = seen.outcome or seen.result
        self.journal.run(
            "INSERT INTO looks VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            *(self.project, name, at, seen.result, seen.cause or outcome, reason),
        )
        failing = seen.cause if is_on and seen.cause != NO_FORGE else ""
        was_down, is_down = (cause not in ("", PARTLY) for cause in (old.failing, failing))
        if is_down and was_down:
            failing = old.failing
        elif old.failing and (not seen.cause or (was_down and failing == PARTLY)):
            self.note(name, RECOVERED, reason if failing else "")
        elif failing and failing != old.failing:
            self.note(name, FAILING if is_down else PARTLY, reason)
        counted = {seen.cause: old.could_not.get(seen.cause, 0) + 1} if seen.cause else {}
        new = replace(
            old,
            cursor=old.cursor if seen.cause or seen.cursor is None else seen.cursor,
            counts_from=at,
            last_at=at,
            last_outcome=outcome,
            last_reason=reason,
            failing=failing,
            held=False,
            looks=old.looks + 1,
            could_not={**old.could_not, **counted},
        )
        self.keep(name, new)
        return new

    def count(self, name: str, findings: int = 0, agents: int = 0) -> None:
        old = self.of(name)
        self.keep(name, replace(old, findings=old.findings + findings, agents=old.agents + agents))

    def note(self, name: str, kind: str, text: str = "", act: Act | None = None) -> bool:
        return events.record(self.journal, self.project, SUBJECT + name, kind, act, text)


def forget_looks(journal: Journal, before: float) -> None:
    """A watch's arithmetic is kept apart, and stays."""
    journal.run("DELETE FROM looks WHERE at < ?", before)
