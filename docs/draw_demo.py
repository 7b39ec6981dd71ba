"""Redraws demo.svg from a run of `landdesk demo`: python docs/draw_demo.py"""

import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.text import Text

SHOWN = ("⇄ ", "F1 · ", "scripted (the agent) on F1", "land> desk", "land> verdict")
COLUMNS = 124


def demo_in_colour() -> str:
    ours, theirs = os.openpty()
    env = {"PATH": os.environ["PATH"], "TERM": "xterm", "LOGNAME": "lead"}
    command = [Path(sys.executable).with_name("landdesk"), "demo"]
    printed = b""
    with subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=theirs):
        os.close(theirs)
        with suppress(OSError):  # How Linux says that the other end has closed.
            while chunk := os.read(ours, 65536):
                printed += chunk
    return printed.decode().replace("\r\n", "\n")


if __name__ == "__main__":
    messages = [Text.from_ansi(message) for message in demo_in_colour().split("\n\n")]
    chosen = (next(m for m in messages if m.plain.startswith(start)) for start in SHOWN)
    console = Console(record=True, width=COLUMNS)
    console.print(Text("\n\n").join(chosen))
    picture = console.export_svg(title="landdesk demo (excerpts)", unique_id="demo")
    picture = re.sub(r"@font-face \{.*?\}\s*", "", picture, flags=re.DOTALL)  # From the web.
    picture = picture.replace("<svg ", '<svg xml:space="preserve" ', 1)
    Path(__file__).with_name("demo.svg").write_text(picture)
