"""The landdesk command. Exit status: 0 answered, 2 bad input, 1 anything else."""

import io
import os
import sqlite3
import sys

from bot.errors import BadInput, LanddeskError
from bot.git.program import stop_all
from bot.secrets import mask
from handlers.cli.invocation import Invocation, read_arguments
from handlers.cli.shell import OWN_COMMANDS, answer_once
from handlers.terminal.text import harmless


def main() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        _dispatch(read_arguments(sys.argv[1:]))
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (LanddeskError, OSError, sqlite3.Error) as error:
        about = "The journal failed: " if isinstance(error, sqlite3.Error) else ""
        print(harmless(mask(f"{about}{error}")), file=sys.stderr)
        return 2 if isinstance(error, BadInput) else 1
    except KeyboardInterrupt:
        stop_all()
        return 1
    return 0


def _dispatch(invocation: Invocation) -> None:
    first, *rest = [word.text.casefold() for word in invocation.words] or [""]
    if invocation.version:
        from importlib.metadata import version

        print(f"landdesk {version('landdesk')}")
    elif first not in OWN_COMMANDS or rest in (["--help"], ["-h"]):
        answer_once(invocation)
    elif rest:
        raise BadInput(f"{first} does not take {rest[0]}. See landdesk --help.")
    # The chat libraries take longer to import than a shell command takes to answer.
    elif first == "demo":
        from handlers.cli.demo import run_demo

        run_demo(invocation)
    else:
        from handlers.cli.run import run_bot

        run_bot(invocation)
