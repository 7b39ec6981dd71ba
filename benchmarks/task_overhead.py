"""Times a whole task whose agent and check take no time, beside the same steps done with git.

Usage: python -m benchmarks.task_overhead REPO...
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import LANDDESK, seconds

CONFIG = """
[projects.shop]
repo = "shop"
remotes = []
checks = { test = "test -f new.txt" }
[agents.instant]
harness = "command"
command = ["sh", "-c", "echo $HOME > new.txt"]
"""
BY_HAND = """
git worktree add -q --detach "$1/work" && cd "$1/work"
echo "$1" > new.txt && git add -A && git -c user.name=A -c user.email=a@localhost commit -qm Work
git worktree add -q --detach "$1/check" && test -f "$1/check/new.txt"
"""


def measure(path, folder):
    subprocess.run(["git", "clone", "-q", "--shared", path, folder / "shop"], check=True)
    (folder / "config.toml").write_text(CONFIG)

    def task(_):
        start = [LANDDESK, "start", "work", "--wait"]
        env = os.environ | {"LANDDESK_HOME": str(folder)}
        assert b"green" in subprocess.check_output(start, env=env, cwd=folder)

    def by_hand(scratch):
        subprocess.run(["sh", "-ec", BY_HAND, "-", scratch], cwd=folder / "shop", check=True)

    times = seconds(task, runs=1)[0], seconds(task)[0], seconds(by_hand)[0]
    print(f"| {path.name} | " + " | ".join(f"{time:.2f}" for time in times) + " |", flush=True)


if __name__ == "__main__":
    print(
        "| Repository | First task | Later tasks | `git worktree`, no sandbox |\n"
        + "|---" * 4
        + "|"
    )
    for given in sys.argv[1:]:
        with TemporaryDirectory() as scratch:
            measure(Path(given).resolve(), Path(scratch))
