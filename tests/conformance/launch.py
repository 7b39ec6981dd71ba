"""The real command, pointed at the fakes and with the platforms' waits shortened."""

import os
import sys
from functools import partialmethod

from handlers.cli.main import main

pace = float(os.environ.get("FAKE_PACE", "0"))
if "SLACK_API_URL" in os.environ:
    from handlers.slack.surface import SlackSurface

    SlackSurface.pace = pace
if "FAKE_DISCORD_URL" in os.environ:
    from handlers.discord.surface import DiscordSurface
    from tests.fakes.discord_seams import point_at

    point_at(os.environ["FAKE_DISCORD_URL"])
    DiscordSurface.pace = pace
if "FAKE_SILENCE" in os.environ:
    for surface in (SlackSurface, DiscordSurface):
        limit = float(os.environ["FAKE_SILENCE"])
        surface.__init__ = partialmethod(surface.__init__, silence_limit=limit)
if "FAKE_CLOCK" in os.environ:
    from tests.soak.inside import prepare

    prepare(os.environ["FAKE_CLOCK"])

sys.exit(main())
