"""Commits and how they are related. One walk answers for every pair of branches."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from bot.git.program import Git, as_lines, decoded


class Commit(NamedTuple):
    id: str
    tree: str
    parents: list[str]
    author: str
    email: str
    authored_at: int
    committed_at: int
    subject: str


def log(git: Git, tips: Iterable[str], without: Iterable[str]) -> dict[str, Commit]:
    """Children come before their parents."""
    listing = git.text(
        *("rev-list", "--stdin", "--topo-order", "--no-commit-header"),
        "--format=%H%x00%T%x00%P%x00%aN%x00%aE%x00%at%x00%ct%x00%s",
        stdin=as_lines([*tips, *(f"^{commit}" for commit in without)]),
    )
    commits = {}
    for line in listing.split("\n")[:-1]:
        id, tree, parents, author, email, authored, committed, subject = line.split("\0", 7)
        commits[id] = Commit(
            id,
            tree,
            parents.split(),
            author,
            email,
            int(authored or 0),
            int(committed or 0),
            subject,
        )
    return commits


def reachable(commits: Mapping[str, Commit], tip: str) -> set[str]:
    """The tip and its ancestors, among these commits."""
    found, waiting = set(), [tip]
    while waiting:
        if (commit := waiting.pop()) in commits and commit not in found:
            found.add(commit)
            waiting += commits[commit].parents
    return found


def common_ancestor(git: Git, commits: Collection[str]) -> str | None:
    return decoded(git.run("merge-base", "--octopus", *commits).out).strip() or None


def furthest(git: Git, commits: Iterable[str]) -> list[str]:
    """Those that are not an ancestor of another, in the order given."""
    distinct = list(dict.fromkeys(commits))
    if len(distinct) == 1:
        return distinct
    independent = git.text("merge-base", "--independent", *distinct).split()
    return [commit for commit in distinct if commit in independent]


def message(git: Git, commit: str) -> str:
    return git.text("rev-list", "-1", "--no-commit-header", "--format=%B", commit).strip()


class Graph:
    """The history of some tips, back to a commit they all share.

    Each commit gets one bit for every tip that reaches it. It is a merge base of two tips when it
    has both their bits and none of its children does.
    """

    def __init__(self, git: Git, tips: Iterable[str], floor: str | None) -> None:
        self._bit = {tip: 1 << place for place, tip in enumerate(dict.fromkeys(tips))}
        self.commits = log(git, self._bit, [floor + "^@"] if floor else [])
        self._reach: dict[str, int] = {}
        self._place = {id: place for place, id in enumerate(self.commits)}
        self._meets: dict[int, list[tuple[int, str]]] = defaultdict(list)
        arriving = defaultdict(list, {tip: [bit] for tip, bit in self._bit.items()})
        for commit in self.commits.values():
            children = arriving.pop(commit.id)
            reach = 0
            for child in children:
                reach |= child
            if reach not in children:
                self._note_meetings(commit.id, reach, children)
            self._reach[commit.id] = reach
            for parent in commit.parents:
                arriving[parent].append(reach)

    def merge_bases(self, one: str, other: str) -> list[str]:
        if one == other:
            return [one]
        bit = self._bit[other]
        return [commit for partners, commit in self._meets[self._bit[one]] if partners & bit]

    def reaches(self, tip: str, commit: str) -> bool:
        return bool(self._reach.get(commit, 0) & self._bit[tip])

    def only_in(self, tip: str, other: str) -> list[Commit]:
        """Newest first."""
        shared, found, waiting = self._bit[other], set(), [tip]
        while waiting:
            if (id := waiting.pop()) not in found and not self._reach.get(id, shared) & shared:
                found.add(id)
                waiting += self.commits[id].parents
        return [self.commits[id] for id in sorted(found, key=self._place.__getitem__)]

    def _note_meetings(self, commit: str, reach: int, children: list[int]) -> None:
        met_before: dict[int, int] = defaultdict(int)
        for child in children:
            for bit in _bits(child):
                met_before[bit] |= child
        for bit, partners in met_before.items():
            if strangers := reach & ~partners:
                self._meets[bit].append((strangers, commit))


def _bits(mask: int) -> Iterator[int]:
    while mask:
        yield (lowest := mask & -mask)
        mask ^= lowest
