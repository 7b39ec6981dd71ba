"""Branches and worktrees, as git lists them."""

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bot.git.program import Git, GitError, as_lines, decoded

FETCHED = "refs/landdesk/remotes/"
FORKS = "refs/landdesk/forks/"
MERGED = "refs/landdesk/merged/"
TRACKING = "refs/remotes/"
LOCAL = "refs/heads/"


@dataclass(frozen=True)
class Ref:
    full_name: str
    head: str
    committed_at: int
    upstream: str = ""
    points_to: str = ""


@dataclass(frozen=True)
class Worktree:
    folder: Path
    head: str
    branch: str
    """Empty when detached."""
    linked: bool


def list_refs(git: Git) -> list[Ref]:
    fields = "%(refname) %(objectname) %(committerdate:unix) %(upstream) %(symref)"
    listing = git.text("for-each-ref", f"--format={fields}", LOCAL, TRACKING, FETCHED, FORKS)
    rows = (line.split(" ") for line in listing.split("\n")[:-1])
    return [Ref(name, head, int(at), *rest) for name, head, at, *rest in rows if at]


def list_worktrees(git: Git) -> list[Worktree]:
    found = []
    entries = git.text("worktree", "list", "--porcelain", "-z").split("\0\0")[:-1]
    for position, entry in enumerate(entries):
        facts = {key: value for key, _, value in (f.partition(" ") for f in entry.split("\0"))}
        folder = Path(facts["worktree"])
        if "HEAD" in facts and (folder / ".git").exists():
            branch = facts.get("branch", "").removeprefix(LOCAL)
            found.append(Worktree(folder, facts["HEAD"], branch, linked=position > 0))
    return found


def has_uncommitted_edits(worktree: Path, since: float) -> bool:
    """A new file counts only in a linked worktree, if written since then. Others are clutter."""
    untracked = "-uno" if (worktree / ".git").is_dir() else "-unormal"
    status = Git(worktree).raw("status", "--porcelain", "-z", untracked, "--ignore-submodules")
    for entry in status.split(b"\0")[:-1]:
        with suppress(FileNotFoundError):
            if (
                entry[:2] != b"??"
                or (worktree / os.fsdecode(entry[3:])).lstat().st_mtime > since + 1
            ):
                return True
    return False


def first_branch(git: Git) -> str:
    """The local branch that the repository began with, if its reflog goes back that far."""
    beginnings = ("--grep-reflog=^commit (initial)", "--grep-reflog=^clone: ")
    found = git.run("log", "-g", "--branches", "--format=%gD", *beginnings).out.splitlines()
    return decoded(found[-1]).rpartition("@{")[0].removeprefix(LOCAL) if found else ""


def is_between_commits(worktree: Path) -> bool:
    """A rebase or a bisect detaches HEAD without making new work."""
    git_dir = Path(Git(worktree).text("rev-parse", "--absolute-git-dir").rstrip("\n"))
    return any((git_dir / name).exists() for name in ("rebase-merge", "rebase-apply", "BISECT_LOG"))


def arrivals(git: Git, refs: Iterable[str]) -> list[tuple[str, str]]:
    """Each ref and a commit it has pointed at, first arrivals first, as far as reflogs go."""
    try:
        listing = git.text("log", "-g", "--date=unix", "--format=%gD %H %gs", *refs, "--")
    except GitError:
        return []
    entries = []
    for line in listing.split("\n")[:-1]:
        selector, commit, action = line.split(" ", 2)
        ref, _, at = selector.removesuffix("}").rpartition("@{")
        entries.append((not action.startswith("commit"), int(at), ref, commit))
    return [(ref, commit) for _, _, ref, commit in sorted(entries)]


def fetch(folder: Path, remote: str) -> None:
    _fetch(folder, remote, [f"+{LOCAL}*:{FETCHED}{remote}/*"])


def fork_heads(git: Git) -> dict[int, str]:
    """By the number of their pull request."""
    listing = git.text("for-each-ref", "--format=%(refname:lstrip=-1) %(objectname)", FORKS)
    return {int(number): head for number, head in map(str.split, listing.splitlines())}


def fetch_pulls(folder: Path, remote: str, sources: Mapping[int, str], under: str) -> None:
    """One that the remote lacks does not keep out the others."""
    if not sources:
        return
    offered = Git(folder).text("ls-remote", "--", remote, *sources.values()).split()
    if present := [f"+{ref}:{under}{number}" for number, ref in sources.items() if ref in offered]:
        _fetch(folder, remote, present)
    if missing := [f"#{number}" for number, ref in sources.items() if ref not in offered]:
        raise GitError(f"{remote} does not offer the commits of {', '.join(missing[:10])}.")


def forget_forks(folder: Path, numbers: Collection[int]) -> None:
    if numbers:
        orders = as_lines(f"delete {FORKS}{number}" for number in numbers)
        Git(folder).raw("update-ref", "--no-deref", "--stdin", stdin=orders)


def _fetch(folder: Path, remote: str, refspecs: list[str]) -> None:
    """Writes only under refs/landdesk/: not the remote's tracking refs, tags or FETCH_HEAD."""
    Git(folder).raw(
        *("-c", "core.logAllRefUpdates=always", "-c", "fetch.writeCommitGraph=false"),
        *("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--refmap=", "--prune"),
        *("--no-prune-tags", "--no-recurse-submodules", "--no-auto-maintenance", "--"),
        *(remote, *refspecs),
    )
