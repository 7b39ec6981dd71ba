"""A script that is the first thing to run in a room, and starts the program.

The room's variables are applied only here. Outside, LD_PRELOAD or NODE_OPTIONS would act on the
sandbox itself, and a key on a command line would show in `ps`. Every run pays for these imports.
"""
# ruff: noqa: PTH103, PTH116, PTH118, PTH120, PTH123

import _signal as signal  # type: ignore[import-not-found]  # `signal` takes 10 ms more.
import _thread
import marshal
import os
import sys

STARTED = b"\0"


def main(scratch: str) -> int:
    with open(f"{scratch}/orders", "rb") as file:
        orders = marshal.load(file)
    env = dict(os.environ)
    if orders["relay"]:
        sys.path.append(scratch)
        env |= __import__("relay").open_doors(*orders["relay"])
    env |= orders["env"]
    os.chdir(env["PWD"])
    for name, text in orders["home_files"].items():
        _offer(os.path.join(env["HOME"], name), text)
    interrupts = os.open(f"{scratch}/interrupts", os.O_RDONLY)
    os.stat(orders["program"])
    os.write(1, STARTED)
    usual = (signal.SIGINT, signal.SIGQUIT, signal.SIGPIPE, signal.SIGXFSZ)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    child = os.posix_spawn(orders["program"], orders["argv"], env, setsigdef=usual)
    _thread.start_new_thread(_pass_on, (interrupts, child))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return status if status >= 0 else 128 - status


def _offer(file: str, text: str) -> None:
    """Whatever the room already has in that place stays."""
    try:
        os.makedirs(os.path.dirname(file), exist_ok=True)
        with open(file, "x") as opened:
            opened.write(text)
    except (FileExistsError, NotADirectoryError):
        return


def _pass_on(interrupts: int, child: int) -> None:
    """Neither sandbox forwards a signal: it would die of it, and take the program along."""
    while os.read(interrupts, 1):
        os.kill(child, signal.SIGINT)


if __name__ == "__main__":
    try:
        os._exit(main(sys.argv[1]))
    except OSError as error:
        print(error, file=sys.stderr)
        sys.exit(127)
