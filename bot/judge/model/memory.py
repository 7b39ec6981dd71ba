"""Answers that were already paid for, kept under everything that they depend on."""

import hashlib
import json
import threading
from typing import Any

from bot.git.diffs import Entry
from bot.journal.cache import Cache

_KIND = "judge"


class Memory:
    def __init__(self, cache: Cache, *scope: object) -> None:
        self._cache, self._scope = cache, _digest(scope)
        self._lock = threading.Lock()

    def recall(self, *key: object) -> Any:
        """None if nothing is kept."""
        with self._lock:
            kept = self._cache.through(_KIND, [(self._scope, _digest(key))], lambda _: {})
        return next(iter(kept.values()), None)

    def keep(self, value: object, *key: object) -> None:
        named = (self._scope, _digest(key))
        with self._lock:
            self._cache.through(_KIND, [named], lambda _: {named: value})


def content_of(entry: Entry) -> tuple[str, ...]:
    return entry.path, entry.old_path, entry.old_blob, entry.new_blob


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]
