"""The real command, pointed at the fakes and with the platforms' waits shortened."""

import os
import sys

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

sys.exit(main())
