"""The base's new commits as pieces of work: one per branch or pull request, if git can tell."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bot.git.program import Git, as_lines, decoded
from bot.git.refs import LOCAL
from bot.runner.committing import IDENTITY
from bot.tasks.trailers import tasks_in

_CO_AUTHOR = re.compile(
    r"^[ \t]*co-authored-by:[ \t]*([^<\n]*[^<\s])", re.IGNORECASE | re.MULTILINE
)
_PULL = re.compile(
    r"\A.*\(#(\d{1,9})\)|\AMerge pull request #(\d{1,9})|merge request \S*!(\d{1,9})"
)
_REBASE_SECONDS = 2


class Note(NamedTuple):
    """A commit, with its whole message."""

    id: str
    parents: list[str]
    author: str
    committer: str
    authored_at: int
    committed_at: int
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def tasks(self) -> list[str]:
        return tasks_in(self.message)

    @property
    def pull(self) -> int:
        found = _PULL.search(self.message)
        return int(found[found.lastindex or 0]) if found else 0


class Move(NamedTuple):
    """The reflog's entry with which a commit first reached a copy of the base."""

    at: int
    action: str
    ref: str


@dataclass(frozen=True)
class Arrival:
    line: list[Note]
    """Its commits on the base's own line, oldest first."""
    commits: list[Note]
    """Those, and what they merged."""
    moves: list[Move]
    """Earliest first."""

    @property
    def last(self) -> Note:
        return self.line[-1]

    @property
    def changes(self) -> list[Note]:
        return [commit for commit in self.commits if len(commit.parents) == 1]

    @property
    def authors(self) -> str:
        """Whoever wrote most of it, then its co-authors."""
        ((author, _),) = Counter(c.author for c in self.changes or self.line).most_common(1)
        others = {name for commit in self.commits for name in _CO_AUTHOR.findall(commit.message)}
        return " + ".join([author, *sorted(others - {author})])

    def at(self, pushed: bool = False) -> float:
        """A fast-forward makes no commit, so only a reflog has its time."""
        move = next((m for m in self.moves if not (pushed and m.ref.startswith(LOCAL))), None)
        made_here = move and move.action.startswith(("merge ", "update by push", "push"))
        is_agents_own = self.last.committer == IDENTITY["GIT_COMMITTER_EMAIL"]
        return move.at if move and (made_here or is_agents_own) else self.last.committed_at


def read(git: Git, base: str, refs: Sequence[str], head: str, floor: str) -> list[Arrival]:
    """Oldest first. `refs` are the copies of the base, and `floor` is left out, with its past."""
    notes = _notes(git, head, floor)
    line = _own_line(notes, base, head)
    moves = _moves(git, refs, notes)
    seen = set(line)
    arrivals: list[Arrival] = []
    for note in reversed([note for note in notes.values() if note.id in line]):
        if not note.parents or _takes_in(note, base):
            continue
        merged = [notes[id] for id in _unseen(notes, note.parents[1:], seen)]
        new = Arrival([note], [note, *merged], sorted(moves.get(note.id, [])))
        if arrivals and _came_together(old := arrivals[-1], new, base):
            old.line.append(note)
            old.commits.append(note)
            old.moves[:] = new.moves
        else:
            arrivals.append(new)
    return arrivals


def _notes(git: Git, head: str, floor: str) -> dict[str, Note]:
    listing = git.text(
        *("log", "--stdin", "-z", "--topo-order", "--no-notes"),
        "--format=%H%n%P%n%aN%n%ce%n%at%n%ct%n%B",
        stdin=as_lines([head, *[f"^{floor}"] * bool(floor)]),
    )
    notes = {}
    for entry in listing.split("\0")[:-1]:
        id, parents, author, committer, authored, committed, message = entry.split("\n", 6)
        times = int(authored or 0), int(committed or 0)
        notes[id] = Note(id, parents.split(), author, committer, *times, message)
    return notes


def _takes_in(note: Note, base: str) -> bool:
    """A pull, or a branch that caught up: the base's own commits are its second parent."""
    named = rf"Merge (remote-tracking branch '[^/']+/|branch '){re.escape(base)}'"
    return len(note.parents) > 1 and bool(re.match(named, note.message))


def _own_line(notes: Mapping[str, Note], base: str, head: str) -> set[str]:
    line, waiting = set(), [head]
    while waiting:
        if (note := notes.get(waiting.pop())) and note.id not in line:
            line.add(note.id)
            waiting += note.parents if _takes_in(note, base) else note.parents[:1]
    return line


def _unseen(notes: Mapping[str, Note], tips: Sequence[str], seen: set[str]) -> Iterator[str]:
    waiting = list(tips)
    while waiting:
        if (id := waiting.pop()) in notes and id not in seen:
            seen.add(id)
            waiting += notes[id].parents
            yield id


def _moves(git: Git, refs: Sequence[str], notes: Mapping[str, Note]) -> dict[str, list[Move]]:
    moves: dict[str, list[Move]] = {}
    for ref in refs:
        listing = git.run("log", "-g", "--date=unix", "--format=%gD %H %gs", ref, "--").out
        seen: set[str] = set()
        for entry in reversed(decoded(listing).split("\n")[:-1]):
            selector, commit, action = entry.split(" ", 2)
            move = Move(int(selector[:-1].rpartition("{")[2]), action, ref)
            for id in _unseen(notes, [commit], seen):
                # A clone or a new branch says nothing of when its commits landed.
                if not action.startswith(("clone", "branch")) and "storing head" not in action:
                    moves.setdefault(id, []).append(move)
    return moves


def _came_together(old: Arrival, new: Arrival, base: str) -> bool:
    """By one fast-forward to a branch, or by one rebase."""
    first, second = old.last, new.last
    if second.parents != [first.id] or len(first.parents) > 1 or first.pull != second.pull:
        return False
    if old.moves and old.moves[:1] == new.moves[:1]:
        branch = re.match(r"merge (\S+): Fast-forward", old.moves[0].action)
        if branch and not f"/{branch[1]}".endswith(f"/{base}"):
            return True
    return (
        first.committer == second.committer
        and abs(second.committed_at - first.committed_at) <= _REBASE_SECONDS
        and all(commit.authored_at < commit.committed_at for commit in (first, second))
    )
