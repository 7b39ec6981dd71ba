"""Local branches that are only an earlier version of what their remote went on to hold.

A branch checked out for review outlives the remote one. Once that has been amended and squashed,
nothing in git ties the two together, so the tie is remembered while it can be seen.
"""

from dataclasses import replace

from bot.git.repository import Repository
from bot.journal.database import Journal
from bot.work.branches import Branch, Branches, Copy


def without_superseded(
    journal: Journal, repository: Repository, branches: Branches, since: float
) -> Branches:
    mark = f"pushed heads {repository.git_dir}"
    before: dict[str, tuple[str, bool]] = journal.mark(mark, {})
    now = {}
    kept: list[Branch] = []
    for branch in branches.candidates:
        local, *_ = branch.copies
        remote = [copy for copy in branch.copies if copy.remote]
        head, superseded = before.get(branch.name, ("", False))
        if local.remote:
            superseded = False
        elif head == local.head or any(_holds(repository, copy, local, since) for copy in remote):
            superseded = all(copy.head != local.head for copy in remote) if remote else superseded
            now[branch.name] = local.head, superseded
        else:
            superseded = False
        if not superseded:
            kept.append(branch)
        elif remote:
            caught_up = replace(local, head=remote[0].head, committed_at=remote[0].committed_at)
            kept.append(replace(branch, copies=(caught_up, *remote)))
    if now or before:
        journal.set_mark(mark, now)
    return replace(branches, candidates=tuple(kept))


def _holds(repository: Repository, remote: Copy, local: Copy, since: float) -> bool:
    if remote.head == local.head:
        return True
    return remote.committed_at >= max(since, local.committed_at) and not (
        repository.git.run("merge-base", "--is-ancestor", local.head, remote.head).status
    )
