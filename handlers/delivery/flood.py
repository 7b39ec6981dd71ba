"""Keeps one person's commands from burying everybody else's, and the channel's notices."""

import time
from collections import defaultdict

from bot.config.settings import TERMINAL
from handlers.cards.card import sentence
from handlers.delivery.access import privately
from handlers.delivery.inbox import Inbox
from handlers.delivery.outbox import Outbox, reply_key
from handlers.delivery.surface import Inbound

MOST_UNANSWERED = 30
_REMIND_SECONDS = 60


class Floodgate:
    def __init__(self, inbox: Inbox, outbox: Outbox) -> None:
        self._inbox, self._outbox = inbox, outbox
        self._admitted: defaultdict[str, set[str]] = defaultdict(set)
        self._quiet_until: dict[str, float] = {}

    def admit(self, inbound: Inbound) -> bool:
        """Stores it, as waiting or as refused. False when it was refused."""
        if inbound.surface == TERMINAL or inbound.written_at:
            self._inbox.add(inbound)  # A pipe, or catching up, brings many at once.
            return True
        keys = self._admitted[inbound.user]
        if len(keys) >= MOST_UNANSWERED:
            keys &= self._unanswered(inbound.surface, keys)
        if len(keys) >= MOST_UNANSWERED:
            self._refuse(inbound)
            return False
        self._inbox.add(inbound)
        keys.add(inbound.key)
        return True

    def _unanswered(self, surface: str, keys: set[str]) -> set[str]:
        # In this order, since an event leaves the inbox as its reply enters the outbox.
        waiting = self._inbox.waiting_among(surface, keys)
        unsent = self._outbox.unsent_among(reply_key(surface, key) for key in keys)
        return waiting | {key for key in keys if reply_key(surface, key) in unsent}

    def _refuse(self, inbound: Inbound) -> None:
        is_new = self._inbox.pass_over(inbound)
        if is_new and time.monotonic() >= self._quiet_until.get(inbound.user, 0):
            card = sentence(
                f"You have {MOST_UNANSWERED} commands waiting for an answer, which is the limit."
                " Any more are not run. Send them again once these are answered."
            )
            key = reply_key(inbound.surface, inbound.key)
            self._outbox.put(key, privately(inbound), card, reply=True)
            self._quiet_until[inbound.user] = time.monotonic() + _REMIND_SECONDS
