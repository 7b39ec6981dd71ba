"""A script that stands between the bot and a sandbox, and leaves no descendant behind.

It ends them all when the program exits or the lifeline closes. The kernel closes that pipe however
the bot dies, and whichever of its threads started us. Every run pays for what this imports.
"""

import _signal as signal  # type: ignore[import-not-found]  # `signal` takes 10 ms more.
import os
import select
import sys
import time

_PR_SET_CHILD_SUBREAPER = 36
_MOMENT = 0.002
_MOMENTS_TO_GO_QUIETLY = 25


def main(lifeline: int, psutil_folder: str, scratch: str, argv: list[str]) -> int:
    sys.path.append(psutil_folder)
    os.set_inheritable(lifeline, False)
    _adopt_orphans()
    signals, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    child = os.posix_spawn(argv[0], argv, os.environ, setpgroup=0)
    ended: dict[int, int] = {}
    while child not in ended:
        ready, _, _ = select.select([lifeline, signals], [], [])
        if lifeline in ready or os.read(signals, 1)[0] != signal.SIGCHLD:
            _kill_descendants()
            break
        _reap(ended)
    interrupted = child not in ended
    _sweep(child, ended)
    if interrupted:  # The bot may be gone, and the folder may hold a model key.
        import shutil

        shutil.rmtree(scratch, ignore_errors=True)
    status = os.waitstatus_to_exitcode(ended[child])
    return status if status >= 0 else 128 - status


def _adopt_orphans() -> None:
    """So that a daemon which left its session is still our descendant."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _reap(ended: dict[int, int]) -> bool:
    """Whether any child is left."""
    try:
        while (reaped := os.waitpid(-1, os.WNOHANG))[0]:
            ended[reaped[0]] = reaped[1]
    except ChildProcessError:
        return False
    return True


def _sweep(group: int, ended: dict[int, int]) -> None:
    _kill(-group)
    moments = 0
    while _reap(ended):
        time.sleep(_MOMENT)
        moments += 1
        if moments % _MOMENTS_TO_GO_QUIETLY == 0 and not _kill_descendants() and group in ended:
            return


def _kill_descendants() -> bool:
    """False when all that remain are not ours to kill, as after sudo."""
    import psutil

    return sum(_kill(process.pid) for process in psutil.Process().children(recursive=True)) > 0


def _kill(target: int) -> bool:
    try:
        os.kill(target, signal.SIGKILL)
    except (ProcessLookupError, PermissionError):
        return False
    return True


if __name__ == "__main__":
    os._exit(main(int(sys.argv[1]), sys.argv[2], sys.argv[3], sys.argv[4:]))
