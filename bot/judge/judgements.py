"""How far the model has got with each piece of work, and which work it reads unasked."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass

from bot.journal.database import Journal
from bot.judge.change import Unread
from bot.judge.model.raised import Judged
from bot.work.piece import Work
from bot.work.survey import RECENT

_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 30, 3600
_EAGER_TRIES = 12
"""After these it tries daily, since a refusal costs money each time."""
_DAY = 86400


@dataclass(frozen=True)
class Judgement:
    start: str
    head: str
    model: str = ""
    """Empty while it waits for its first try."""
    failure: str = ""
    unread: tuple[Unread, ...] = ()
    skipped: tuple[Unread, ...] = ()
    tries: int = 0
    retry_at: float = 0
    asked: str = ""
    """The fingerprint of the model and the questions."""

    @property
    def is_complete(self) -> bool:
        return bool(self.model) and not (self.failure or self.unread)

    def is_due(self, now: float) -> bool:
        return not self.model or (bool(self.failure) and self.retry_at <= now)


@dataclass(frozen=True)
class Judgements:
    journal: Journal
    project: int

    def at_heads(self, works: Sequence[Work], is_on: bool) -> dict[str, Judgement]:
        """Work that is absent is for the rules only."""
        stored = self._stored()
        backlog = self.backlog() if is_on else None
        since, heads = (backlog[0], set(backlog[1])) if backlog else (0, set())
        found = {}
        for work in works:
            known = stored.get(work.name)
            if known and (known.start, known.head) == (work.start, work.head):
                if is_on or known.is_complete:
                    found[work.name] = known
            elif (
                backlog
                and work.moved_at > since - RECENT
                and work.files
                and not (work.from_fork or work.holds_many)
            ):
                # Old pull requests turn up late when the forge is first asked after that.
                is_backlog = work.head in heads or (work.pull and work.moved_at < since - _DAY)
                found |= {} if is_backlog else {work.name: Judgement(work.start, work.head)}
        return found

    def backlog(self) -> tuple[float, list[str]] | None:
        """When the judge first ran, and the heads that there were then."""
        stored = self.journal.mark(self._mark)
        return (stored[0], stored[1]) if stored else None

    def begin(self, heads: Iterable[str], now: float) -> None:
        """What exists when the judge first runs is the backlog."""
        if self.journal.mark(self._mark) is None:
            self.journal.set_mark(self._mark, [now, sorted(heads)])

    def retry_now(self) -> None:
        """Whatever was in the way, such as a budget, may have been lifted."""
        self.journal.run(
            "UPDATE judgements SET facts = json_set(facts, '$.retry_at', 0) WHERE project = ?",
            self.project,
        )

    def end(self) -> None:
        self.journal.set_mark(self._mark, None)

    def keep(
        self, work: Work, judged: Judged, model: str, now: float, asked: str = ""
    ) -> Judgement:
        before = self._stored().get(work.name)
        tries = (before.tries if before and before.head == work.head else 0) + 1
        wait = min(_FIRST_WAIT_SECONDS * 2 ** (tries - 1), _LONGEST_WAIT_SECONDS)
        judgement = Judgement(
            *(work.start, work.head, model, judged.failure),
            *(tuple(judged.unread), tuple(judged.skipped), tries),
            retry_at=now + (wait if tries < _EAGER_TRIES else _DAY),
            asked=asked,
        )
        self.journal.run(
            "REPLACE INTO judgements VALUES (?, ?, ?)",
            *(self.project, work.name, json.dumps(asdict(judgement))),
        )
        return judgement

    def forget(self, work: str) -> None:
        self.journal.run(
            "DELETE FROM judgements WHERE project = ? AND work = ?", self.project, work
        )

    @property
    def _mark(self) -> str:
        return f"judge's backlog {self.project}"

    def _stored(self) -> dict[str, Judgement]:
        stored = {}
        for row in self.journal.run("SELECT * FROM judgements WHERE project = ?", self.project):
            facts = json.loads(row["facts"])
            for key in ("unread", "skipped"):
                facts[key] = tuple(Unread(**file) for file in facts[key])
            stored[row["work"]] = Judgement(**facts)
        return stored
