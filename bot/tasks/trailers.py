"""A task's change in a shared checkout: the commits that carry its trailer."""

from collections import defaultdict
from collections.abc import Sequence

from bot.git.history import Commit
from bot.git.merges import merge_all
from bot.git.program import Git, GitError, as_lines
from bot.git.repository import write_commits
from bot.runner.committing import TRAILER


def commits_by_task(git: Git, tips: Sequence[str], start: str) -> dict[str, list[str]]:
    """Newest first, among the commits since `start`."""
    listing = git.text(
        *("log", "--stdin", "--topo-order", "--no-merges"),
        f"--format=%H %(trailers:key={TRAILER},valueonly,separator=%x20)",
        stdin=as_lines([*tips, f"^{start}"]),
    )
    found = defaultdict(list)
    for commit, *tasks in map(str.split, listing.splitlines()):
        for task in tasks:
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
