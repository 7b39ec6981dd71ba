"""What the running bot publishes about itself, and its notice that newer code is installed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from bot import process
from bot.desk.lookout import projects_by_id
from bot.errors import LanddeskError
from bot.watches.catalogue import BUILT_IN
from handlers.cards.card import sentence
from handlers.cli.setup import Setup
from handlers.delivery.link import Link
from handlers.delivery.outbox import Outbox
from handlers.notices.destination import for_members


class Vitals:
    def __init__(self, setup: Setup, links: Sequence[Link]) -> None:
        self._setup, self._links = setup, links
        self._running = process.Running(process.installed())
        process.announce(setup.journal, None)  # What the last bot left is no longer true.

    def report(self) -> None:
        lacks = {}
        for lookout in self._setup.lookouts:
            with suppress(LanddeskError):  # Its channel is told by the look that fails.
                lacks[str(lookout.id)] = {name: w.lacks(lookout) for name, w in BUILT_IN.items()}
        now = replace(
            self._running,
            connections={link.surface.name: link.state for link in self._links},
            projects=tuple(projects_by_id(self._setup.lookouts)),
            lacks=lacks,
        )
        process.announce(self._setup.journal, now)
        if newer := process.newer_code(now.code, process.installed()):
            for lookout in self._setup.lookouts:
                for to in for_members(lookout.project, now.connections):
                    key = to.key("newer code", now.started_at)
                    Outbox(self._setup.journal).put(key, to.address, sentence(newer))
