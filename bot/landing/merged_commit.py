"""A commit for the checks to run on, with several pieces merged into the base."""

from collections.abc import Sequence

from bot.errors import LanddeskError
from bot.git.program import Git, as_lines
from bot.git.repository import Repository
from bot.landing.merger import merging
from bot.work.piece import Work


def merged_commit(repository: Repository, base: str, works: Sequence[Work]) -> tuple[str, str]:
    """The commit and its tree. A sandbox is filled from the repository, so the objects go there.

    No ref points to them. Every piece is a parent, so that the guard on forks sees them all.
    """
    with merging(repository) as merger:
        git, tip = merger.git, base
        for work in works:
            if not (tip := merger.merge(tip, work.head).commit):
                raise LanddeskError(f"{work.name} does not merge with just those pieces.")
        tree = git.text("rev-parse", f"{tip}^{{tree}}").strip()
        if not works:
            return base, tree
        parents = [base, *(work.head for work in works)]
        commit = git.text(
            *("-c", "user.name=Landdesk", "-c", "user.email=landdesk@localhost"),
            *("commit-tree", "--no-gpg-sign", "-m", "Trial landing", tree),
            *(word for parent in parents for word in ("-p", parent)),
        ).strip()
        new = as_lines([commit, *(f"^{parent}" for parent in parents)])
        pack = git.raw("pack-objects", "-q", "--revs", "--stdout", stdin=new)
    Git(repository.folder).raw("unpack-objects", "-q", stdin=pack)
    return commit, tree
