"""Messages that should exist, each under a key. Putting a key again edits its message."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import asdict, dataclass

from bot.journal.database import Journal
from handlers.cards.card import Card, masked
from handlers.delivery.surface import Address


@dataclass(frozen=True)
class Letter:
    id: int
    key: str
    to: Address
    reply: bool
    finding: int | None
    card: Card
    shown: Card | None
    """What the platform has, or has if the last try arrived. None when that is not known."""
    message: str | None
    tried_at: float | None
    """Set from just before the first post until its reactions, thread and file are there too."""


class Outbox:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def put(
        self, key: str, to: Address, card: Card, reply: bool = False, finding: int | None = None
    ) -> None:
        """A reply is never edited, and neither is a message that somebody deleted."""
        self._journal.run(
            "INSERT INTO outbox (key, surface, lane, address, reply, finding, card, state)"
            " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, 'waiting') ON CONFLICT DO UPDATE"
            " SET card = ?7, state = 'waiting' WHERE card != ?7 AND state != 'dead' AND NOT reply",
            *(key, to.surface, to.user or to.channel, json.dumps(asdict(to)), reply, finding),
            masked(card).to_json(),
        )

    def with_keys(self, keys: Iterable[str]) -> dict[str, Letter]:
        letters = self._where("key IN (SELECT value FROM json_each(?))", json.dumps(list(keys)))
        return {letter.key: letter for letter in letters}

    def about(self, finding: int) -> list[Letter]:
        return self._where("finding = ? AND state != 'dead'", finding)

    def finding_in(self, surface: str, channel: str, message: str) -> int | None:
        found = self._where(
            "surface = ? AND message = ? AND finding IS NOT NULL AND lane = ?",
            *(surface, message, channel),
        )
        return found[0].finding if found else None

    def findings_posted(self, surface: str) -> list[int]:
        """Newest first, without those whose work has landed or closed."""
        rows = self._journal.run(
            "SELECT DISTINCT finding FROM outbox JOIN findings ON number = finding"
            " WHERE surface = ? AND findings.state != 'closed' ORDER BY finding DESC",
            surface,
        )
        return [row["finding"] for row in rows]

    def busy_lanes(self, surface: str, channels: Iterable[str]) -> list[str]:
        """A lane is a channel or a person. Notices for other channels than these stay waiting."""
        rows = self._journal.run(
            "SELECT DISTINCT lane FROM outbox WHERE surface = ? AND state = 'waiting'"
            " AND (reply OR lane IN (SELECT value FROM json_each(?)))",
            *(surface, json.dumps(list(channels))),
        )
        return [row["lane"] for row in rows]

    def next_in(self, surface: str, lane: str, passing_over: Iterable[int]) -> Letter | None:
        found = self._where(
            "surface = ? AND state = 'waiting' AND lane = ?"
            " AND id NOT IN (SELECT value FROM json_each(?)) ORDER BY reply DESC, id LIMIT 1",
            *(surface, lane, json.dumps(list(passing_over))),
        )
        return found[0] if found else None

    def save_progress(self, letter: Letter) -> None:
        self._journal.run(
            "UPDATE outbox SET shown = ?, message = ?, tried_at = ? WHERE id = ?",
            *(letter.shown and letter.shown.to_json(), letter.message, letter.tried_at, letter.id),
        )

    def finish(self, letter: Letter, delivered: bool) -> None:
        """A card that changed on the way stays waiting. Of a reply, only the key is kept."""
        with self._journal.transaction():
            self._journal.run(
                "UPDATE outbox SET tried_at = NULL, state = CASE WHEN NOT ? THEN 'dead'"
                " WHEN card = ? OR reply THEN 'sent' ELSE state END WHERE id = ?",
                *(delivered, letter.card.to_json(), letter.id),
            )
            self._journal.run(
                "UPDATE outbox SET card = '', shown = NULL, address = '' WHERE id = ? AND reply",
                letter.id,
            )

    def _where(self, condition: str, *values: object) -> list[Letter]:
        rows = self._journal.run(f"SELECT * FROM outbox WHERE {condition}", *values)
        return list(map(_letter, rows))


def _letter(row: sqlite3.Row) -> Letter:
    return Letter(
        *(row["id"], row["key"], Address(**json.loads(row["address"])), bool(row["reply"])),
        finding=row["finding"],
        card=Card.from_json(row["card"]),
        shown=Card.from_json(row["shown"]) if row["shown"] else None,
        message=row["message"],
        tried_at=row["tried_at"],
    )
