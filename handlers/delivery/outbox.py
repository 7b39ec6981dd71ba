"""Messages that should exist, each under a key. Putting a key again edits its message."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace

from bot.journal.database import Journal
from handlers.cards.card import Card, masked
from handlers.delivery.surface import Address

_PRIVATE = "json_extract(address, '$.user') != ''"


@dataclass(frozen=True)
class Letter:
    id: int
    key: str
    to: Address
    reply: bool
    finding: int | None
    task: int | None
    proposal: int | None
    race: int | None
    card: Card
    shown: Card | None
    """What the platform has, or has if the last try arrived. None when that is not known."""
    message: str | None
    tried_at: float | None
    """Set from just before the first post until its reactions, thread and file are there too."""


def reply_key(surface: str, asked: str) -> str:
    return f"{surface}:reply:{asked}"


class Outbox:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def put(
        self,
        key: str,
        to: Address,
        card: Card,
        reply: bool = False,
        finding: int | None = None,
        task: int | None = None,
        under: str | None = None,
        proposal: int | None = None,
        race: int | None = None,
    ) -> None:
        """`under` is the key of the message in whose thread it goes.

        A reply is never edited, and neither is a message that somebody deleted.
        """
        self._journal.run(
            "INSERT INTO outbox (card, key, surface, lane, address, reply,"
            " finding, task, under, proposal, race, state)"
            " VALUES (?1, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'waiting') ON CONFLICT DO UPDATE"
            " SET card = ?1, state = 'waiting' WHERE card != ?1 AND state != 'dead' AND NOT reply",
            *(masked(card).to_json(), key, to.surface, to.user or to.channel),
            *(json.dumps(asdict(to)), reply, finding, task, under, proposal, race),
        )

    def with_keys(self, keys: Iterable[str]) -> dict[str, Letter]:
        letters = self._where("key IN (SELECT value FROM json_each(?))", json.dumps(list(keys)))
        return {letter.key: letter for letter in letters}

    def unsent_among(self, keys: Iterable[str]) -> set[str]:
        rows = self._journal.run(
            "SELECT key FROM outbox WHERE key IN (SELECT value FROM json_each(?))"
            " AND state = 'waiting'",
            json.dumps(list(keys)),
        )
        return {row["key"] for row in rows}

    def about(self, finding: int, deleted_too: bool = False) -> list[Letter]:
        return self._where("finding = ? AND (state != 'dead' OR ?)", finding, deleted_too)

    def subject_of(self, surface: str, channel: str, message: str) -> Letter | None:
        """The finding's, task's, proposal's or race's own message with this id."""
        for subject in (
            "finding IS NOT NULL AND lane = ?",
            f"task IS NOT NULL AND (lane = ? OR {_PRIVATE})",
            "proposal IS NOT NULL AND lane = ?",
            f"race IS NOT NULL AND (lane = ? OR {_PRIVATE})",
        ):
            condition = f"surface = ? AND message = ? AND {subject}"
            if found := self._where(condition, surface, message, channel):
                return found[0]
        return None

    def open_threads(self, surface: str) -> list[Letter]:
        """Newest first: findings not closed, tasks with a workspace, parked work and open races."""
        return self._where(
            "surface = ? AND message != '' AND state != 'dead' AND (finding IN"
            " (SELECT number FROM findings WHERE state != 'closed') OR task IN"
            " (SELECT id FROM tasks WHERE NOT json_extract(facts, '$.cleaned')) OR proposal IN"
            " (SELECT id FROM proposals WHERE state = 'parked') OR race IN"
            " (SELECT id FROM contests WHERE json_extract(facts, '$.facts.ending') IS NULL))"
            " ORDER BY id DESC",
            surface,
        )

    def busy_lanes(self, surface: str, channels: Iterable[str]) -> list[str]:
        """A lane is a channel or a person. Notices for other channels than these stay waiting."""
        rows = self._journal.run(
            "SELECT DISTINCT lane FROM outbox WHERE surface = ? AND state = 'waiting'"
            f" AND (reply OR {_PRIVATE} OR lane IN (SELECT value FROM json_each(?)))",
            *(surface, json.dumps(list(channels))),
        )
        return [row["lane"] for row in rows]

    def next_in(self, surface: str, lane: str, passing_over: Iterable[int]) -> Letter | None:
        """Replies, then notices, then progress, which changes often enough to starve them."""
        found = self._where(
            "surface = ? AND state = 'waiting' AND lane = ?"
            " AND id NOT IN (SELECT value FROM json_each(?))"
            " AND (under IS NULL OR root IS NOT NULL)"
            " ORDER BY reply DESC, message IS NOT NULL AND coalesce(task, race) IS NOT NULL,"
            " id LIMIT 1",
            *(surface, lane, json.dumps(list(passing_over))),
        )
        return found[0] if found else None

    def save_progress(self, letter: Letter) -> None:
        self._journal.run(
            "UPDATE outbox SET shown = ?, message = ?, tried_at = ? WHERE id = ?",
            *(letter.shown and letter.shown.to_json(), letter.message, letter.tried_at, letter.id),
        )

    def take_out_of_thread(self, letter: Letter) -> bool:
        """False if it has been posted there."""
        moved = self._journal.run(
            "UPDATE outbox SET under = NULL, address = json_set(address, '$.thread', ''),"
            " tried_at = NULL WHERE id = ? AND message IS NULL RETURNING id",
            letter.id,
        )
        return bool(moved)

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
        root = "(SELECT message FROM outbox AS above WHERE above.key = outbox.under) AS root"
        rows = self._journal.run(f"SELECT *, {root} FROM outbox WHERE {condition}", *values)
        return list(map(_letter, rows))


def _letter(row: sqlite3.Row) -> Letter:
    to = Address(**json.loads(row["address"]))
    return Letter(
        *(row["id"], row["key"], replace(to, thread=row["root"] or to.thread), bool(row["reply"])),
        finding=row["finding"],
        task=row["task"],
        proposal=row["proposal"],
        race=row["race"],
        card=Card.from_json(row["card"]),
        shown=Card.from_json(row["shown"]) if row["shown"] else None,
        message=row["message"],
        tried_at=row["tried_at"],
    )
