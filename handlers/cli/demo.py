"""landdesk demo: scripted agents through the real pipeline, in a folder that is then deleted."""

import asyncio
import os
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.config.settings import TERMINAL
from bot.runner.runner import CannotStart, Runner
from bot.tasks.task import GOING
from handlers.cli import demo_shop
from handlers.cli.invocation import Invocation
from handlers.cli.run import start_logging, terminal_for
from handlers.cli.setup import Setup, open_setup
from handlers.cli.worker import Worker
from handlers.delivery.outbox import Outbox
from handlers.notices.follower import is_caught_up
from handlers.terminal.surface import Ask

_INTRODUCTION = (
    "Demo · The agent is a script, not a model, so this shows the plumbing and no judgement.\n"
    "The clones, checks, findings and forecast are real."
)
_INVITATION = (
    "Your turn. The agent says that F1 is not real; is it? Try show F1, then verdict F1 real.\n"
    "Everything here is deleted when you quit."
)


def run_demo(invocation: Invocation) -> None:
    start_logging({})
    with TemporaryDirectory(prefix="landdesk-demo-") as scratch:
        folder = Path(scratch)
        os.environ["LANDDESK_HOME"] = str(folder / "state")
        print(_INTRODUCTION)
        sandbox = "auto"
        try:
            Runner("auto", folder / "state").containment()
        except CannotStart:
            sandbox = "off"
            print("There is no sandbox here, so the script runs without one. Real agents need one.")
        print()
        config = str(demo_shop.build(folder, sandbox))
        setup = open_setup(replace(invocation, config=config, repo=None), True, False)

        async def tour(ask: Ask) -> None:
            for request in demo_shop.REQUESTS:
                await ask(f"start {request}")
                while not await asyncio.to_thread(_is_quiet, setup):  # noqa: ASYNC110 - rows
                    await asyncio.sleep(0.1)
            await ask("desk")
            if sys.stdin.isatty() and sys.stdout.isatty():
                print(_INVITATION)
            else:
                await ask("verdict F1 real because staff paste in what customers send")
                await ask("desk")

        asyncio.run(Worker(setup, [terminal_for(setup, tour)]).run())


def _is_quiet(setup: Setup) -> bool:
    return (
        not setup.services.tasks.in_states(*GOING)
        and is_caught_up(setup.journal)
        and not Outbox(setup.journal).busy_lanes(TERMINAL, [TERMINAL])
    )
