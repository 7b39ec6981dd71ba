"""How much of a branch has landed by squash or rebase.

A commit has landed if merging it into some commit of the target would have changed nothing. That
stays true whatever the target did to those lines afterwards. Paths and commit headers only choose
which of the target's commits to try.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from bot.git import diffs
from bot.git.history import Commit, Graph
from bot.git.merges import Pair, merge_all
from bot.git.repository import Repository
from bot.journal.cache import Cache

MOST_COMMITS_AFTER_LANDING = 100
MOST_TRIES_PER_COMMIT = 40


def landed_up_to(
    repository: Repository, cache: Cache, graph: Graph, heads_and_targets: Iterable[Pair]
) -> dict[Pair, str]:
    """The newest commit of each head that has landed on its target, or ""."""
    return cache.through(
        "landed", heads_and_targets, lambda pairs: _search(repository, cache, graph, pairs)
    )


def _search(
    repository: Repository, cache: Cache, graph: Graph, pairs: list[Pair]
) -> dict[Pair, str]:
    later = {(head, target): graph.only_in(target, head) for head, target in pairs}
    runs = {pair: _last_run(graph, *pair) if later[pair] else [] for pair in pairs}
    forks = {pair: graph.merge_bases(*pair)[0] for pair in pairs}
    steps = {_step(c): c for commits in later.values() for c in commits if len(c.parents) == 1}
    spans = {(forks[pair], commit.id) for pair in pairs for commit in runs[pair]}
    paths = _paths(repository, cache, [*steps, *spans])
    by_path, by_subject = defaultdict(list), defaultdict(list)
    for step, commit in steps.items():
        by_subject[commit.subject].append(commit)
        for path in paths[step]:
            by_path[path].append(commit)

    def places_to_try(pair: Pair, commit: Commit) -> list[str]:
        changed = paths[forks[pair], commit.id]
        rarest = min((by_path[path] for path in changed), key=len, default=[])
        squashes = [other for other in rarest if changed <= paths[_step(other)]]
        likely = sorted(
            (
                other
                for other in (*by_subject[commit.subject], *squashes)
                if graph.reaches(pair[1], other.id) and not graph.reaches(pair[0], other.id)
            ),
            key=lambda other: (
                _header(other) != _header(commit),
                other.committed_at < commit.committed_at,
                abs(other.committed_at - commit.committed_at),
            ),
        )
        # Today's target catches a change that arrived in pieces.
        today = [pair[1]] if rarest else []
        return [*(other.id for other in likely[:MOST_TRIES_PER_COMMIT]), *today]

    tries = {(pair, c.id): places_to_try(pair, c) for pair in pairs for c in runs[pair]}
    wanted = {(place, commit) for (_, commit), places in tries.items() for place in places}
    adds_nothing = cache.through("adds-nothing", wanted, lambda new: _merge(repository, graph, new))

    def newest_landed(pair: Pair) -> str:
        rebased = _rebased(graph.only_in(*pair), later[pair])
        for commit in runs[pair]:
            places = tries[pair, commit.id]
            if commit.id in rebased or any(adds_nothing.get((p, commit.id)) for p in places):
                return commit.id
        return ""

    return {pair: newest_landed(pair) for pair in pairs}


def _last_run(graph: Graph, head: str, target: str) -> list[Commit]:
    """Back to the latest merge: a change measured from before one would include the target's."""
    run = [graph.commits[head]]
    while len(run) < MOST_COMMITS_AFTER_LANDING and len(run[-1].parents) == 1:
        if graph.reaches(target, run[-1].parents[0]):
            break
        run.append(graph.commits[run[-1].parents[0]])
    return run


def _rebased(own: Sequence[Commit], later: Sequence[Commit]) -> set[str]:
    """Commits that the target has a later copy of, as it has of all before them.

    This catches a rebase whose conflicts were resolved on the way.
    """
    copied_at = {_header(commit): commit.committed_at for commit in later}
    found = set()
    for commit in reversed(own):
        if len(commit.parents) < 2:
            if copied_at.get(_header(commit), 0) <= commit.committed_at:
                break
            found.add(commit.id)
    return found


def _header(commit: Commit) -> tuple[str, int, str]:
    return commit.email, commit.authored_at, commit.subject


def _step(commit: Commit) -> diffs.Range:
    return commit.parents[0], commit.id


def _paths(
    repository: Repository, cache: Cache, ranges: Sequence[diffs.Range]
) -> Mapping[diffs.Range, set[str]]:
    def compare(new: list[diffs.Range]) -> dict[diffs.Range, list[str]]:
        changes = diffs.changed_paths(repository.git, new)
        return {
            span: [entry.path for entry in entries if not entry.folder]
            for span, entries in zip(new, changes, strict=True)
        }

    return {span: set(paths) for span, paths in cache.through("paths", ranges, compare).items()}


def _merge(repository: Repository, graph: Graph, pairs: list[Pair]) -> dict[Pair, bool]:
    with repository.scratch() as git:
        merged, _ = merge_all(git, pairs)
    return {
        pair: merge.clean and merge.tree == graph.commits[pair[0]].tree
        for pair, merge in merged.items()
    }
