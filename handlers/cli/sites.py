"""Hands the crew its projects."""

from bot.crew.site import Site
from bot.runner.runner import Runner
from handlers.cli.setup import Setup


def sites_of(setup: Setup) -> list[Site]:
    runner, tasks = Runner(setup.config.sandbox, setup.folder), setup.services.tasks
    return [
        Site(setup.config, lookout, tasks, setup.cache, runner, setup.folder)
        for lookout in setup.lookouts
    ]
