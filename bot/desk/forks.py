"""Which commits came from a fork and still lack an admin's approval."""

from bot.desk.look import Look
from bot.desk.lookout import Lookout
from bot.errors import LanddeskError
from bot.git import history, refs
from bot.git.program import as_lines
from bot.tasks.parked import Parked
from bot.work.remotes import remote_urls


def unapproved(lookout: Lookout, look: Look, commit: str) -> list[str]:
    """The newest such commits in its history, whatever branch they have since been copied to."""
    hosting, git = lookout.hosting, lookout.repository.git
    forks = {*hosting.board.fork_heads(), *refs.fork_heads(git).values()}
    forks.update(work.head for work in look.works if work.from_fork)
    if not forks:
        return []
    trusted = [look.trunk.head, *Parked(hosting.journal).approved_commits(lookout.id)]
    if remote_urls(lookout.project, lookout.repository.settings()):
        trusted += (ref.head for ref in hosting.remote().branches.values())

    def beyond_trust(*tips: str) -> list[str]:
        wanted = as_lines([*tips, *(f"^{head}" for head in trusted)])
        return git.text("rev-list", "--ignore-missing", "--stdin", stdin=wanted).split()

    if not (own := beyond_trust(commit)):
        return []
    foreign = set(beyond_trust(*forks))
    found = [one for one in own if one in foreign]
    return history.furthest(git, found) if found else []


def refuse_unapproved(lookout: Lookout, *commits: str) -> None:
    """The last guard, where code is about to run. Commands park such work before it gets here."""
    look = lookout.glance()
    for commit in commits:
        if found := unapproved(lookout, look, commit):
            raise LanddeskError(
                f"Commit {found[0][:9]} is from a fork, and no admin has approved it."
                " Say check WORK to ask for that."
            )
