"""A task's change in a shared checkout: the commits that carry its trailer."""

import re
from collections import defaultdict
from collections.abc import Sequence

from bot.git.history import Commit
from bot.git.merges import merge_all
from bot.git.program import Git, GitError, as_lines
from bot.git.repository import write_commits
from bot.runner.committing import TRAILER

# A squash leaves its commits' trailers indented, or in the middle of its message.
_TASK = re.compile(rf"^[ \t]*{TRAILER}: *(\S+)", re.MULTILINE)


def tasks_in(message: str) -> list[str]:
    return list(dict.fromkeys(_TASK.findall(message)))


def commits_by_task(git: Git, tips: Sequence[str], start: str) -> dict[str, list[str]]:
    """Newest first, among the commits since `start`."""
    listing = git.text(
        *("log", "--stdin", "--topo-order", "--no-merges", "-z", "--format=%H %B"),
        *("--fixed-strings", f"--grep={TRAILER}:"),
        stdin=as_lines([*tips, f"^{start}"]),
    )
    found = defaultdict(list)
    for commit, _, message in (entry.partition(" ") for entry in listing.split("\0")):
        for task in tasks_in(message):
            found[task].append(commit)
    return found


def without_them(git: Git, commits: Sequence[Commit]) -> str:
    """A stand-in for the newest with all of them undone: comparing the two shows only theirs."""
    state = commits[0].parents[0]
    for older in commits[1:]:
        if state == older.id:
            state = older.parents[0]
            continue
        trees = git.text("rev-parse", f"{state}^{{tree}}", f"{older.id}~^{{tree}}").split()
        so_far, undone = write_commits(git, [(tree, older.id) for tree in trees])
        merged, failed = merge_all(git, [(so_far, undone)])
        if failed:
            raise GitError(failed[so_far, undone])
        if not merged[so_far, undone].clean:
            return commits[-1].parents[0]  # Others edited its lines; showing more hides nothing.
        (state,) = write_commits(git, [(merged[so_far, undone].tree, older.id)])
    return state
