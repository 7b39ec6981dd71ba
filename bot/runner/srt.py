"""The command line that builds a room with Anthropic's sandbox-runtime."""

import json
import sys
from pathlib import Path

from bot.runner.layout import Access, Layout
from bot.runner.paths import exists
from bot.runner.proxy import loopback_addresses
from bot.runner.room import CannotStart, Room

_PERSONAL = "/home /root /Users /Volumes /mnt /media /srv /tmp /var/tmp /var/folders /run/user"
"""It can read whatever is not denied, so the places where people keep things are."""


def command(srt: str, layout: Layout, room: Room, scratch: Path, proxy_port: int) -> list[str]:
    if sys.platform == "darwin" and loopback_addresses(room.hosts or ()):
        raise CannotStart(
            "On macOS the sandbox opens every port of this machine or none, so `hosts` cannot "
            'name one. Remove it, or set sandbox = "off".'
        )
    personal = [path.resolve() for path in (Path.home(), *map(Path, _PERSONAL.split()))]
    settings = {
        "network": {
            # Its own proxy cannot leave the network open, so ours decides.
            "httpProxyPort": proxy_port,
            "allowedDomains": [],
            "deniedDomains": [],
            "allowLocalBinding": room.hosts is None,
        },
        "filesystem": {
            "denyRead": [*filter(exists, personal), *layout.having(Access.HIDE)],
            "allowRead": layout.having(Access.READ, Access.WRITE),
            "allowWrite": layout.having(Access.WRITE),
            "denyWrite": layout.guarded,
            "allowGitConfig": True,
        },
    }
    file = scratch / "srt.json"
    file.write_text(json.dumps(settings, default=str))
    return [srt, "--settings", str(file), "--"]
