"""Which piece of work another one is built on."""

from collections import Counter
from collections.abc import Mapping, Sequence

from bot.git import refs
from bot.git.history import Commit
from bot.git.program import Git
from bot.work.tips import Tip


def find_parents(
    git: Git, tips: Sequence[Tip], ahead: Mapping[str, Commit]
) -> dict[str, tuple[Tip, str]]:
    """For each stacked piece by name: its parent, and the parent's commit that it starts from."""
    holders = Counter(commit for tip in tips for commit in tip.own)
    sharing = [tip for tip in tips if any(holders[commit] > 1 for commit in tip.own)]
    made_on = _first_holders(git, sharing) | {tip.head: tip for tip in sharing}
    newest_first = {commit: place for place, commit in enumerate(ahead)}
    parents: dict[str, tuple[Tip, str]] = {}
    for tip in sharing:
        for commit in sorted(tip.own & made_on.keys(), key=newest_first.__getitem__):
            parent = made_on[commit]
            above = tip.head in parent.own or _rests_on(parent, tip, parents)
            if parent.target.name == tip.target.name and not above:
                parents[tip.name] = parent, commit
                break
    return parents


def _first_holders(git: Git, tips: Sequence[Tip]) -> dict[str, Tip]:
    """Once a parent moves on, only reflogs tell whose the shared commits are."""
    by_ref = {copy.ref: tip for tip in tips for copy in tip.copies if copy.ref}
    first: dict[str, Tip] = {}
    for ref, commit in refs.arrivals(git, by_ref) if by_ref else ():
        if ref in by_ref and commit in by_ref[ref].own:
            first.setdefault(commit, by_ref[ref])
    return first


def _rests_on(tip: Tip, other: Tip, parents: Mapping[str, tuple[Tip, str]]) -> bool:
    while tip is not other and tip.name in parents:
        tip = parents[tip.name][0]
    return tip is other
