"""What people did, stored until it has been dealt with. The key is kept to know a repeat."""

import json
from collections.abc import Iterable
from dataclasses import asdict, replace

from bot.journal.database import Journal
from bot.secrets import mask
from handlers.delivery.surface import Inbound


class Inbox:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def add(self, inbound: Inbound) -> None:
        options = {k: mask(v) if isinstance(v, str) else v for k, v in inbound.options.items()}
        safe = replace(inbound, text=mask(inbound.text), options=options)
        self._journal.run(
            "INSERT INTO inbox VALUES (NULL, ?, ?, ?) ON CONFLICT DO NOTHING",
            *(inbound.surface, inbound.key, json.dumps(asdict(safe))),
        )

    def pass_over(self, inbound: Inbound) -> bool:
        """So that neither a redelivery nor catching up runs it. False for a known key."""
        added = self._journal.run(
            "INSERT INTO inbox VALUES (NULL, ?, ?, NULL) ON CONFLICT DO NOTHING RETURNING id",
            *(inbound.surface, inbound.key),
        )
        return bool(added)

    def waiting_among(self, surface: str, keys: Iterable[str]) -> set[str]:
        rows = self._journal.run(
            "SELECT key FROM inbox WHERE surface = ? AND waiting IS NOT NULL"
            " AND key IN (SELECT value FROM json_each(?))",
            *(surface, json.dumps(list(keys))),
        )
        return {row["key"] for row in rows}

    def waiting(self, surface: str, after: int) -> dict[int, Inbound]:
        rows = self._journal.run(
            "SELECT * FROM inbox WHERE surface = ? AND waiting IS NOT NULL AND id > ? ORDER BY id",
            *(surface, after),
        )
        return {row["id"]: Inbound(**json.loads(row["waiting"])) for row in rows}

    def done(self, inbound: Inbound) -> None:
        self._journal.run(
            "UPDATE inbox SET waiting = NULL WHERE surface = ? AND key = ?",
            *(inbound.surface, inbound.key),
        )
