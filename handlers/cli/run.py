"""landdesk run: chooses the surfaces, takes the lock and starts the worker."""

import asyncio
import logging
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from bot.config.file import state_folder
from bot.config.gaps import gaps
from bot.config.settings import TERMINAL
from bot.config.tokens import CHAT_TOKENS, DISCORD, SLACK_APP, SLACK_BOT, saved, take_chat_tokens
from bot.errors import BadInput, LanddeskError
from bot.journal import lock
from bot.secrets import mask
from bot.wording import listed
from handlers.cards.tasks import CHECKOUT_WARNING
from handlers.cli.invocation import Invocation
from handlers.cli.setup import Setup, open_setup, user_name
from handlers.cli.worker import Worker
from handlers.commands.completion import next_words
from handlers.commands.registry import every_command
from handlers.delivery.surface import Surface
from handlers.terminal.surface import TerminalSurface, Tour
from handlers.terminal.text import harmless

log = logging.getLogger(__name__)


class _SafeLog(logging.Handler):
    def __init__(self, tokens: Mapping[str, str]) -> None:
        super().__init__()
        self._tokens = tokens
        self.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))

    def emit(self, record: logging.LogRecord) -> None:
        text = self.format(record)
        for name, token in self._tokens.items():
            text = text.replace(token, f"[{name}]")
        # Looked up each time: the prompt swaps the stream so that its line stays whole.
        with suppress(OSError):  # A full disk must not end the bot.
            print(harmless(mask(text)), file=sys.stderr, flush=True)


def start_logging(tokens: Mapping[str, str]) -> None:
    logging.basicConfig(level=logging.WARNING, handlers=[_SafeLog(tokens)])
    # In the terminal chat, notices already say what these lines would.
    logging.getLogger("handlers").setLevel(logging.INFO if tokens else logging.WARNING)


def run_bot(invocation: Invocation, terminal: bool = False) -> None:
    found = take_chat_tokens(saved(state_folder()))
    tokens = {} if terminal else found
    start_logging(tokens)
    setup = open_setup(invocation, patient=True, prefers_here=not tokens)
    held = lock.hold(setup.folder)
    try:
        surfaces = _chat_surfaces(tokens) if tokens else [terminal_for(setup)]
        _warn_of_gaps(setup, [surface.name for surface in surfaces])
        if not asyncio.run(Worker(setup, surfaces).run()):
            raise LanddeskError(
                "Stopped, because no chat platform accepted its token. landdesk doctor says why."
            )
    finally:
        held.release()


def _chat_surfaces(tokens: Mapping[str, str]) -> list[Surface]:
    surfaces: list[Surface] = []
    missing = [name for name in CHAT_TOKENS["slack"] if name not in tokens]
    if not missing:
        from handlers.slack.api import SLACK_API_URL
        from handlers.slack.surface import SlackSurface

        url = os.environ.get("SLACK_API_URL") or SLACK_API_URL
        surfaces.append(SlackSurface(tokens[SLACK_BOT], tokens[SLACK_APP], url))
    if DISCORD in tokens:
        from handlers.discord.surface import DiscordSurface

        surfaces.append(DiscordSurface(tokens[DISCORD], every_command()))
    if len(missing) == 1:
        problem = f"Slack needs {missing[0]} as well. Run landdesk init to add it."
        if not surfaces:
            raise BadInput(problem)
        log.error("%s", problem)
    return surfaces


def terminal_for(setup: Setup, tour: Tour | None = None) -> Surface:
    suggest = partial(next_words, setup.lookouts)
    return TerminalSurface(user_name(), setup.folder / "history", suggest, tour)


def _warn_of_gaps(setup: Setup, surfaces: list[str]) -> None:
    projects = [lookout.project for lookout in setup.lookouts]
    log.info("Watching %s.", listed([project.name for project in projects], 10))
    if setup.config.sandbox == "off":
        log.warning("The sandbox is off: agents and checks can do whatever you can.")
    for project in (project for project in projects if project.workspace == "checkout"):
        log.warning("%s: %s", project.name, CHECKOUT_WARNING)
    for project in projects if TERMINAL not in surfaces else ():
        for gap in gaps(project, surfaces):
            log.warning("%s Run landdesk init in its repository.", gap)
