"""Finds a repository's work: what is ahead of the base and has not landed."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from bot.config.settings import Project
from bot.forges.board import Board, PullRecord
from bot.git import diffs, history
from bot.git.history import Commit, Graph
from bot.git.merges import merge_all
from bot.git.program import GitError
from bot.git.refs import Ref
from bot.git.repository import Repository, write_commits
from bot.journal.cache import Cache
from bot.journal.database import Journal
from bot.journal.revisions import revisions
from bot.memo import Memo
from bot.work.branches import Branch, Branches, Trunk, sort_branches
from bot.work.landed import landed_up_to
from bot.work.piece import ChangedFile, Work
from bot.work.pulls import with_pulls, without_merged
from bot.work.remotes import Remote, read_remotes, remote_urls
from bot.work.stacks import find_parents
from bot.work.superseded import without_superseded
from bot.work.tips import Tip, choose_tips, may_be_twins

RECENT_DAYS = 14
RECENT = RECENT_DAYS * 86400


@dataclass(frozen=True)
class Survey:
    base: Trunk
    pushed_base: str
    """The base's head on the main remote, if it is there."""
    works: tuple[Work, ...]
    passed_over: frozenset[str]
    """Branches too old to have been looked at."""
    graph: Graph
    settings: Mapping[str, str]
    pulls: Mapping[int, PullRecord]


@dataclass(frozen=True)
class _Shape:
    works: tuple[tuple[Work, Tip], ...]
    examined: frozenset[str]
    graph: Graph


class Surveyor:
    def __init__(
        self,
        project: Project,
        repository: Repository,
        journal: Journal,
        cache: Cache,
        board: Board,
        is_edited: Callable[[Sequence[Work]], Sequence[bool | GitError]],
    ) -> None:
        """`is_edited` answers for the worktree of each."""
        self._board = board
        self._project = project
        self._repository = repository
        self._git = repository.git
        self._journal = journal
        self._cache = cache
        self._is_edited = is_edited
        self._memo = Memo()

    def survey(self, since: float, keep: Collection[str], familiar: Collection[str]) -> Survey:
        """Work that moved since then or has a pull request, its parents, and that in `keep`."""
        repository, memo = self._repository, self._memo
        revision = revisions(self._journal).pulls
        settings, listed = repository.settings(), repository.refs()
        urls = remote_urls(self._project, settings)
        remotes = read_remotes(self._journal, repository, urls, listed)
        pulls = memo.of("pulls", self._board.open_pulls, revision)
        sort = partial(self._branches, settings, listed, remotes, pulls, since)
        branches = repository.unless_changed(
            "branches", sort, settings, listed, remotes, revision, since
        )
        wanted = {
            branch.name
            for branch in branches.candidates
            if branch.name in keep
            or any(copy.pull or copy.committed_at >= since for copy in branch.copies)
        }
        twins = memo.of("twins", partial(may_be_twins, branches.candidates), branches)
        facts = branches, wanted, twins.intersection(familiar)
        shape = memo.of("shape", partial(self._shape, *facts), *facts)
        if any(work.problem and work.fork for work, _ in shape.works):
            memo.forget("shape")
        placed = partial(_placed, shape, remotes, pulls, since)
        works = self._with_edits(memo.of("works", placed, shape, remotes, pulls, since))
        passed_over = frozenset(branch.name for branch in branches.candidates) - shape.examined
        base = branches.trunks[0]
        pushed = remotes[0].branches.get(base.name) if remotes else None
        return Survey(
            base, pushed.head if pushed else "", works, passed_over, shape.graph, settings, pulls
        )

    def _branches(
        self,
        settings: Mapping[str, str],
        listed: Sequence[Ref],
        remotes: Sequence[Remote],
        pulls: Mapping[int, PullRecord],
        since: float,
    ) -> Branches:
        branches = sort_branches(self._project, self._repository, settings, listed, remotes)
        branches = without_superseded(self._journal, self._repository, branches, since)
        if remotes:
            branches = with_pulls(branches, (r.pull for r in pulls.values()), listed, remotes[0])
        heads = (copy.head for branch in branches.candidates for copy in branch.copies)
        return without_merged(branches, self._board.merged_among(heads))

    def _with_edits(self, works: Sequence[Work]) -> tuple[Work, ...]:
        checked_out = [work for work in works if work.worktree and work.recent]
        changed = {
            work.name: replace(work, dirty=True)
            if edited is True
            else replace(work, problem=f"its worktree cannot be read: {edited}")
            for work, edited in zip(checked_out, self._is_edited(checked_out), strict=True)
            if edited
        }
        return tuple(changed.get(work.name, work) for work in works)

    def _shape(
        self, branches: Branches, wanted: Collection[str], familiar: Collection[str]
    ) -> _Shape:
        base = branches.trunks[0]
        heads = [c.head for b in branches.candidates if b.name in wanted for c in b.copies]
        ahead = history.log(self._git, [*heads, *(t.head for t in branches.trunks)], [base.head])
        examined = [b for b in branches.candidates if b.name in wanted or _is_within(b, ahead)]
        tips = choose_tips(examined, branches.trunks, ahead, familiar)
        graph = self._graph(base, tips, ahead)
        related = [tip for tip in tips if graph.merge_bases(tip.head, tip.target.head)]
        landed = landed_up_to(
            self._repository, self._cache, graph, [(tip.head, tip.target.head) for tip in related]
        )
        open_tips = [tip for tip in tips if landed.get((tip.head, tip.target.head)) != tip.head]
        parents = find_parents(self._git, open_tips, ahead)
        works = [
            self._work(tip, graph, landed.get((tip.head, tip.target.head)), parents.get(tip.name))
            for tip in open_tips
        ]
        sized = [
            (work, tip)
            for work, tip in zip(self._sized(works), open_tips, strict=True)
            if work.files or work.problem
        ]
        names = {work.name for work, _ in sized}
        kept = tuple((w if w.parent in names else replace(w, parent=""), tip) for w, tip in sized)
        return _Shape(kept, frozenset(branch.name for branch in examined), graph)

    def _graph(self, base: Trunk, tips: Sequence[Tip], ahead: Mapping[str, Commit]) -> Graph:
        heads = [base.head, *(head for tip in tips for head in (tip.head, tip.target.head))]
        walked = {c for tip in tips for c in tip.own}.union(
            *(history.reachable(ahead, head) for head in {tip.target.head for tip in tips})
        )
        # Every merge base is at or above the ancestor of all the places where work left the base.
        edges = {base.head, *(p for c in walked for p in ahead[c].parents if p not in ahead)}
        edges.update(head for head in heads if head not in ahead)
        return Graph(self._git, heads, history.common_ancestor(self._git, edges))

    def _work(
        self, tip: Tip, graph: Graph, landed: str | None, stacked: tuple[Tip, str] | None
    ) -> Work:
        fork = next(iter(graph.merge_bases(tip.head, tip.target.head)), "")
        landed_commits = (
            tip.own & history.reachable(graph.commits, landed) if landed else frozenset()
        )
        start, parent, inherited = landed or fork, "", landed_commits
        shed = landed or ""
        if stacked and fork and stacked[1] not in landed_commits:
            parent, start = stacked[0].name, stacked[1]
            shed = "" if start in stacked[0].own else start
            below = history.reachable(graph.commits, start)
            inherited = tip.own & below
            if fork not in below:
                start = self._combined(start, fork)
        commits = tuple(
            c for c in graph.only_in(tip.head, tip.target.head) if c.id not in inherited
        )
        return Work(
            *(tip.name, tip.head, tip.target, commits, fork, start),
            parent=parent,
            shed=shed,
            aliases=tip.aliases,
            landed_commits=landed_commits,
            pushed=any(copy.remote and copy.head == tip.head for copy in tip.copies),
            diverged=tip.diverged,
            from_fork=tip.from_fork,
            pull=tip.pull,
            problem="" if fork else self._unrelated(tip.target),
        )

    def _combined(self, parent: str, fork: str) -> str:
        """The start of work that has merged a newer base than its parent has."""
        merged, _ = merge_all(self._git, [(parent, fork)])
        if not merged:
            return fork
        return write_commits(self._git, [(merged[parent, fork].tree, parent)])[0]

    def _unrelated(self, target: Trunk) -> str:
        if (self._repository.git_dir / "shallow").exists():
            return f"this shallow clone lacks where it left {target.name}; git fetch --unshallow"
        return f"it shares no history with {target.name}"

    def _sized(self, works: list[Work]) -> list[Work]:
        def compare(ranges: list[diffs.Range]) -> dict[diffs.Range, list[ChangedFile]]:
            return {
                span: [ChangedFile(e.path, e.added_lines, e.removed_lines) for e in entries]
                for span, entries in zip(
                    ranges, diffs.changed_files(self._git, ranges), strict=True
                )
            }

        try:
            files = self._cache.through(
                "files", [(w.start, w.head) for w in works if w.fork], compare
            )
        except GitError as error:
            if len(works) == 1:
                return [replace(works[0], problem=str(error))]
            return [sized for work in works for sized in self._sized([work])]
        return [
            replace(w, files=tuple(ChangedFile(*file) for file in files.get((w.start, w.head), ())))
            for w in works
        ]


def _is_within(branch: Branch, ahead: Mapping[str, Commit]) -> bool:
    """An old branch matters again when newer work is built on it."""
    return max(branch.copies, key=lambda copy: copy.committed_at).head in ahead


def _with_ancestors(works: Sequence[Work], since: float) -> set[str]:
    parent_of = {work.name: work.parent for work in works}
    names = set()
    for name in (work.name for work in works if work.pull or work.moved_at >= since):
        while name and name not in names:
            names.add(name)
            name = parent_of[name]
    return names


def _placed(
    shape: _Shape, remotes: Sequence[Remote], pulls: Mapping[int, PullRecord], since: float
) -> list[Work]:
    """Adds what can change while no ref moves."""
    shown = _with_ancestors([work for work, _ in shape.works], since)
    works = []
    for work, tip in shape.works:
        worktree = next((copy.worktree for copy in tip.copies if copy.worktree), None)
        links = (
            remote.comparison_link(work.parent or work.target.name, copy.remote_branch)
            for copy in tip.copies
            for remote in remotes
            if remote.name == copy.remote
        )
        link = pulls[work.pull].pull.url if work.pull else next(links, "")
        works.append(replace(work, worktree=worktree, recent=work.name in shown, link=link))
    return works
