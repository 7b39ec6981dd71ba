"""Reduces branches to one tip per piece of work, each with the trunk it is meant for."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.git.history import Commit, reachable
from bot.work.branches import Branch, Copy, Trunk


@dataclass(frozen=True)
class Tip:
    name: str
    head: str
    target: Trunk
    own: frozenset[str]
    """Its commits that the target lacks."""
    copies: tuple[Copy, ...]
    aliases: tuple[str, ...]
    diverged: bool

    @property
    def pull(self) -> int:
        """Anybody can propose our commits from a fork, so our own pull request comes first."""
        return min(self.copies, key=lambda copy: (not copy.pull, copy.is_fork)).pull

    @property
    def from_fork(self) -> bool:
        remote = [copy for copy in self.copies if copy.remote]
        by_remote = any(self.name == f"{copy.remote}/{copy.remote_branch}" for copy in remote)
        return by_remote or (bool(remote) and all(copy.is_fork for copy in remote))


def choose_tips(
    branches: Sequence[Branch],
    trunks: Sequence[Trunk],
    ahead: Mapping[str, Commit],
    familiar: Collection[str],
) -> list[Tip]:
    """`ahead` holds every commit of these branches and trunks that the base lacks."""
    trunk_commits = {trunk: reachable(ahead, trunk.head) for trunk in trunks}
    by_head: dict[str, list[Tip]] = defaultdict(list)
    for branch in _with_renamed_twins(branches, ahead):
        reach = {c.head: reachable(ahead, c.head) for c in branch.copies if c.head in ahead}
        ends = [a for a in reach if not any(a in reach[b] for b in reach if b != a)]
        if not ends:
            continue
        head = max(ends, key=lambda end: ahead[end].committed_at)
        # A backport shares commits with its release branch that the base never had.
        bases = {copy.base for copy in branch.copies}
        likely = [trunk for trunk in trunks if trunk.name in bases] or trunks
        target = max(likely, key=lambda trunk: len(reach[head] & trunk_commits[trunk]))
        if own := frozenset(reach[head] - trunk_commits[target]):
            by_head[head].append(
                Tip(branch.name, head, target, own, branch.copies, (), len(ends) > 1)
            )
    return [_as_one(same, familiar) for same in by_head.values()]


def may_be_twins(branches: Sequence[Branch]) -> set[str]:
    """The only names for which it matters whether they are familiar."""
    holders = Counter(head for branch in branches for head in {c.head for c in branch.copies})
    return {b.name for b in branches if b.tracks or any(holders[c.head] > 1 for c in b.copies)}


def _with_renamed_twins(branches: Sequence[Branch], ahead: Mapping[str, Commit]) -> list[Branch]:
    """A branch started from a colleague's also tracks it, so the author has to match."""
    by_name = {branch.name: branch for branch in branches}
    for branch in branches:
        twin = by_name.get(branch.tracks)
        if twin and twin.name != branch.name:
            heads = (branch.copies[0].head, twin.copies[0].head)
            if all(h in ahead for h in heads) and len({ahead[h].email for h in heads}) == 1:
                by_name[branch.name] = replace(branch, copies=branch.copies + twin.copies)
                del by_name[twin.name]
    return list(by_name.values())


def _as_one(same: list[Tip], familiar: Collection[str]) -> Tip:
    """Branches at one commit are one piece of work, under the name it is already known by."""
    first, *others = sorted(
        same,
        key=lambda tip: (
            tip.name not in familiar,
            not tip.copies[0].ref or tip.copies[0].is_fork,
            not any(copy.remote for copy in tip.copies),
            tip.name,
        ),
    )
    copies = tuple(copy for tip in (first, *others) for copy in tip.copies)
    return replace(first, copies=copies, aliases=tuple(tip.name for tip in others))
