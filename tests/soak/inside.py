"""What the soak needs inside the bot's process: a clock that jumps, and writes that fail."""

import signal
import threading
import time
from pathlib import Path


def prepare(offset_file):
    # A write past RLIMIT_FSIZE then fails in git as on a full disk, instead of killing it.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGXFSZ])
    threading.Thread(target=_follow, args=[Path(offset_file)], daemon=True).start()


def _follow(file):
    """Moves this process's wall clock by the seconds in the file, then renames the file."""
    while True:
        time.sleep(0.2)
        if file.exists():
            import time_machine

            time_machine.travel(time.time() + float(file.read_text())).start()
            file.replace(file.with_suffix(".done"))
