"""The scheduled digest. One that fell due while the bot was down is sent at start, once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from bot import cron
from bot.config.settings import Person, Project
from bot.desk.look import Look
from bot.desk.mutes import Muted
from bot.journal.database import Journal
from bot.landing.breakages import Breakages
from bot.landing.trials import Trials
from handlers.cards.card import Card
from handlers.cards.desk import problem_lines
from handlers.cards.landing import checked_lines
from handlers.cards.summaries import Snapshot, digest_card, snapshot
from handlers.delivery.outbox import Outbox
from handlers.notices import owners
from handlers.notices.destination import Destination


def next_due(project: Project, after: float) -> datetime | None:
    return None if project.digest == "off" else cron.next_after(project.digest, project.zone, after)


@dataclass(frozen=True)
class Digest:
    journal: Journal
    to: Destination
    project: Project
    now: float

    def send_if_due(self, look: Look, muted: Muted, people: Mapping[str, Person]) -> None:
        if not self._take_turn():
            return
        look = look.seen_by(self.to.everything)
        modes = self.project.notices
        rows = [row for row in look.rows if not muted.work(row.work.name)]
        findings = [
            finding
            for finding in look.findings
            if finding.is_open and modes.finding != "off" and not muted.finding(finding)
        ]
        collisions = [
            collision
            for collision in look.forecast.collisions
            if modes.collision != "off"
            and not muted.collision(collision.works, collision.written_paths)
        ]
        mark = self.to.key("digest showed", look.project_id)
        before: Snapshot | None = self.journal.mark(mark)
        current = snapshot(look, findings, collisions)
        self.journal.set_mark(mark, current)
        problems = look.problems if modes.problem != "off" else []
        if not (rows or findings or problems):
            return
        breakages = [
            one
            for one in Breakages(self.journal, look.project_id).holding(look)
            if modes.collision != "off" and not muted.collision(one.heads, ())
        ]
        together = checked_lines(Trials(self.journal, look.project_id).green(look), breakages)
        card = digest_card(look, rows, findings, problems, before, current, list(together))
        if modes.owner == "digest":
            needs = list(owners.needs(look, muted, people, self.to.surface, ["now", "digest"]))
            mark = self.to.key("digest mentioned", look.project_id)
            told = self.journal.mark(mark, [])
            card = owners.copied_to(card, (need for need in needs if need.work not in told))
            self.journal.set_mark(mark, [need.work for need in needs])
        self._send(card)

    def send_failure_if_due(self, problems: Sequence[str]) -> None:
        """Silence would read as an empty desk."""
        if self._take_turn() and self.project.notices.problem != "off":
            said = problems if self.to.everything else ["Could not look. A member can see why."]
            self._send(Card(f"Digest · {self.project.name}", tuple(problem_lines(said))))

    def _take_turn(self) -> bool:
        mark = self.to.key("digest", self.project.name)
        last = self.journal.mark(mark)
        due = next_due(self.project, last) if last else None
        is_due = due is not None and due.timestamp() <= self.now
        if is_due or last is None:
            self.journal.set_mark(mark, self.now)
        return is_due

    def _send(self, card: Card) -> None:
        key = self.to.key("digest", self.project.name, self.now)
        Outbox(self.journal).put(key, self.to.address, card)
