"""Ties open pull requests to their branches, and takes out what the forge has merged."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from bot.forges.forge import Pull
from bot.git.refs import FORKS, Ref
from bot.work.branches import Branch, Branches, Copy
from bot.work.remotes import Remote


def with_pulls(
    branches: Branches, pulls: Iterable[Pull], listed: Sequence[Ref], remote: Remote
) -> Branches:
    candidates = {branch.name: branch for branch in branches.candidates}
    forks = {ref.full_name: ref for ref in listed if ref.full_name.startswith(FORKS)}
    trunks = {trunk.name for trunk in branches.trunks}
    for pull in pulls:
        if pull.from_fork or pull.branch in trunks:
            # A stranger chooses a fork's branch name, so it must not pass for one of ours.
            name = f"pr{pull.number}/{pull.branch}".rstrip("/")
            fork = forks.get(f"{FORKS}{pull.number}")
            if ref := fork if pull.from_fork else remote.branches.get(pull.branch):
                copy = Copy(ref.full_name, ref.head, ref.committed_at, remote.name, pull.branch)
                here = candidates[name].copies if name in candidates else ()
                candidates[name] = Branch(name, (*here, _tied(copy, pull)))
        elif branch := candidates.get(pull.branch):
            copies = (_tied(c, pull) if c.remote == remote.name else c for c in branch.copies)
            candidates[pull.branch] = replace(branch, copies=tuple(copies))
    return replace(branches, candidates=tuple(candidates.values()))


def _tied(copy: Copy, pull: Pull) -> Copy:
    return replace(copy, pull=pull.number, base=pull.base)


def without_merged(branches: Branches, merged: Collection[str]) -> Branches:
    """Git alone cannot recognise a squash that was edited on the way in."""

    def is_left(branch: Branch) -> bool:
        return any(copy.pull or copy.head not in merged for copy in branch.copies)

    return replace(branches, candidates=tuple(filter(is_left, branches.candidates)))
