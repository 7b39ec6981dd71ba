"""Which piece of work another one is built on."""

from collections.abc import Mapping, Sequence

from bot.git import refs
from bot.git.history import Commit
from bot.git.program import Git
from bot.work.tips import Tip


def find_parents(
    git: Git, tips: Sequence[Tip], ahead: Mapping[str, Commit]
) -> dict[str, tuple[Tip, str]]:
    """For each stacked piece by name: its parent, and the parent's commit that it starts from."""
    made_on = _first_holders(git, tips, ahead) | {tip.head: tip for tip in tips}
    newest_first = {commit: place for place, commit in enumerate(ahead)}
    parents: dict[str, tuple[Tip, str]] = {}
    for tip in tips:
        for commit in sorted(tip.own & made_on.keys(), key=newest_first.__getitem__):
            parent = made_on[commit]
            above = tip.head in parent.own or _rests_on(parent, tip, parents)
            if parent.target.name == tip.target.name and not above:
                parents[tip.name] = parent, commit
                break
    return parents


def _first_holders(git: Git, tips: Sequence[Tip], ahead: Mapping[str, Commit]) -> dict[str, Tip]:
    """Once a parent moves on or is rewritten, only reflogs tell whose the shared commits are."""

    def origin(commit: str) -> tuple[str, int]:
        """What an amend or a rebase leaves unchanged."""
        return ahead[commit].email, ahead[commit].authored_at

    holders: dict[tuple[str, int], set[str]] = {}
    for tip in tips:
        for commit in tip.own:
            holders.setdefault(origin(commit), set()).add(tip.name)
    sharing = {name for names in holders.values() if len(names) > 1 for name in names}
    by_ref = {c.ref: tip for tip in tips if tip.name in sharing for c in tip.copies if c.ref}
    first: dict[str, Tip] = {}
    for ref, commit in refs.arrivals(git, by_ref) if by_ref else ():
        if (
            ref in by_ref
            and commit in ahead
            and by_ref[ref].name in holders.get(origin(commit), ())
        ):
            first.setdefault(commit, by_ref[ref])
    return first


def _rests_on(tip: Tip, other: Tip, parents: Mapping[str, tuple[Tip, str]]) -> bool:
    while tip is not other and tip.name in parents:
        tip = parents[tip.name][0]
    return tip is other
