"""The landdesk command. Exit status: 0 answered, 2 bad input, 1 anything else."""

import io
import os
import sqlite3
import sys
from dataclasses import replace

from bot.errors import BadInput, LanddeskError
from bot.git.program import stop_all
from bot.secrets import mask
from handlers.cli.invocation import Invocation, read_arguments
from handlers.cli.own_commands import OWN_COMMANDS, carry_out
from handlers.cli.shell import answer_once
from handlers.commands.parsing import Word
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
    elif first in OWN_COMMANDS and not {"--help", "-h"}.intersection(rest):
        carry_out(OWN_COMMANDS[first], invocation)
    elif first in OWN_COMMANDS:
        answer_once(replace(invocation, words=[Word("help"), Word(first)]))
    else:
        answer_once(invocation)
