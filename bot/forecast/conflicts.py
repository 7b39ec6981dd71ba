"""Which pairs of commits conflict. Git gives every verdict; paths only rule pairs out."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from bot.git import diffs
from bot.git.history import Graph
from bot.git.merges import Pair, merge_all
from bot.git.program import GitError
from bot.git.repository import Repository, write_commits
from bot.journal.cache import Cache


class _Footprint(NamedTuple):
    rewritten: frozenset[str]
    """Changed files, and folders that went away, which git may take as renamed."""
    touched: frozenset[str]
    """Those, and every folder above them."""


class Conflicts:
    def __init__(self, repository: Repository, cache: Cache, graph: Graph, rules: str) -> None:
        self._repository = repository
        self._cache = cache
        self._graph = graph
        self._rules = rules

    def among(self, pairs: Collection[Pair]) -> tuple[dict[Pair, list[str]], dict[Pair, str]]:
        """The paths of each pair that conflicts, and the cause for each that git cannot merge."""
        unknown: dict[Pair, str] = {}

        def merge(new: list[Pair]) -> dict[Pair, list[str] | None]:
            with self._repository.scratch() as git:
                merged, failed = merge_all(git, new)
            unknown.update(failed)
            return {pair: None if result.clean else result.paths for pair, result in merged.items()}

        verdicts = self._cache.through(f"merge {self._rules}", self._overlapping(pairs), merge)
        return {pair: paths for pair, paths in verdicts.items() if paths is not None}, unknown

    def only_through_base(self, cases: Iterable[tuple[str, str, str]]) -> set[tuple[str, str, str]]:
        """Of (older, newer's fork, newer): where the newer one's own change adds no conflict.

        The older is merged with that fork, markers and all, and the result with the newer.
        """

        def replay(new: list[tuple[str, str, str]]) -> dict[tuple[str, str, str], bool]:
            with self._repository.scratch() as git:
                caught_up, _ = merge_all(git, list({case[:2] for case in new}))
                clashing = {
                    pair: merge.tree for pair, merge in caught_up.items() if not merge.clean
                }
                commits = write_commits(git, [(tree, fork) for (_, fork), tree in clashing.items()])
                stand_in = dict(zip(clashing, commits, strict=True))
                pairs = {
                    case: (stand_in[case[:2]], case[2]) for case in new if case[:2] in stand_in
                }
                replayed, _ = merge_all(git, list(pairs.values()))
            clean = {pair for pair, merge in replayed.items() if merge.clean}
            return {case: pairs.get(case) in clean for case in new}

        answers = self._cache.through(f"via-base {self._rules}", cases, replay)
        return {case for case, through_base in answers.items() if through_base}

    def _overlapping(self, pairs: Collection[Pair]) -> list[Pair]:
        """Measured from the pair's own merge base: each side's fork would miss the base's edits."""
        bases = {pair: self._graph.merge_bases(*pair) for pair in pairs}
        simple = {pair: found[0] for pair, found in bases.items() if len(found) == 1}
        spans = {(base, side) for pair, base in simple.items() if base not in pair for side in pair}
        try:
            footprints = self._footprints(spans)
        except GitError:
            return list(pairs)

        def may_conflict(pair: Pair) -> bool:
            if (base := simple.get(pair)) is None:
                return True
            if base in pair:
                return False
            one, other = footprints[base, pair[0]], footprints[base, pair[1]]
            return not (
                one.rewritten.isdisjoint(other.touched) and other.rewritten.isdisjoint(one.touched)
            )

        return list(filter(may_conflict, pairs))

    def _footprints(self, spans: Iterable[diffs.Range]) -> Mapping[diffs.Range, _Footprint]:
        def compare(new: list[diffs.Range]) -> dict[diffs.Range, list[list[str]]]:
            changes = diffs.changed_paths(self._repository.git, new)
            return {
                span: [
                    [entry.path for entry in entries if entry.deleted or not entry.folder],
                    [entry.path for entry in entries if entry.folder],
                ]
                for span, entries in zip(new, changes, strict=True)
            }

        stored = self._cache.through("footprint", spans, compare)
        return {
            span: _Footprint(frozenset(rewritten), frozenset(rewritten + folders))
            for span, (rewritten, folders) in stored.items()
        }
