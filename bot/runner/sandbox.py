"""Which sandbox this machine has."""

import shutil
import sys
from dataclasses import dataclass
from typing import Literal

from bot.runner import bubblewrap
from bot.runner.room import CannotStart

_OR_OFF = 'Or set sandbox = "off" to run agents, set-up and checks with all of your own access.'


@dataclass(frozen=True)
class Sandbox:
    name: Literal["bubblewrap", "sandbox-runtime", "off"]
    program: str = ""


def find_sandbox() -> Sandbox:
    if bwrap := shutil.which("bwrap"):
        # On Linux sandbox-runtime is built on bubblewrap, so it would fail in the same way.
        if complaint := bubblewrap.complaint(bwrap):
            raise CannotStart(
                f"bubblewrap cannot make a sandbox here ({complaint}). User namespaces are "
                "probably restricted: on Ubuntu give bwrap an AppArmor profile that allows "
                f"`userns`, and in a container let it create them. {_OR_OFF}"
            )
        return Sandbox("bubblewrap", bwrap)
    if sys.platform != "linux" and (srt := shutil.which("srt")):
        return Sandbox("sandbox-runtime", srt)
    raise CannotStart(
        "There is no sandbox. On Linux install bubblewrap (`apt install bubblewrap`), and on macOS "
        f"sandbox-runtime (`npm install -g @anthropic-ai/sandbox-runtime`). {_OR_OFF}"
    )
