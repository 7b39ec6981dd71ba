"""Which pairs of commits conflict, exactly as the installed git's merge-tree would say."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import partial

from bot.forecast.shortcut import Shortcut, Verdict
from bot.git.history import Graph
from bot.git.merges import Pair, merge_all
from bot.git.program import Git, GitError, stopping
from bot.git.repository import Repository, write_commits
from bot.journal.cache import Cache


class Conflicts:
    def __init__(
        self, repository: Repository, cache: Cache, graph: Graph, rules: str, lasting: bool = True
    ) -> None:
        """Verdicts that are not `lasting` stay off the disk."""
        self._lasting = lasting
        self._repository = repository
        self._cache = cache
        self._graph = graph
        self._rules = rules
        self._shortcut = Shortcut(repository, cache, rules)

    def among(self, pairs: Collection[Pair]) -> tuple[dict[Pair, list[str]], dict[Pair, str]]:
        """The paths of each pair that conflicts, and the cause for each that git cannot merge."""
        unknown: dict[Pair, str] = {}

        def judge(new: list[Pair]) -> dict[Pair, Verdict]:
            with self._repository.scratch() as git:
                verdicts, failed = self._judge(git, {p: self._graph.merge_bases(*p) for p in new})
            unknown.update(failed)
            return verdicts

        kind = f"merge {self._rules}"
        stored = partial(self._cache.through, kind, compute=judge)
        verdicts = self._cache.held(kind, pairs, stored if self._lasting else judge)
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
                replayed, _ = self._judge(git, {pair: [case[1]] for case, pair in pairs.items()})
            clean = {pair for pair, paths in replayed.items() if paths is None}
            return {case: pairs.get(case) in clean for case in new}

        answers = self._cache.through(f"via-base {self._rules}", cases, replay)
        return {case for case, through_base in answers.items() if through_base}

    def _judge(
        self, git: Git, merge_bases: Mapping[Pair, list[str]]
    ) -> tuple[dict[Pair, Verdict], dict[Pair, str]]:
        """Measured from the pair's own merge base: each side's fork would miss the base's edits."""
        simple = {pair: found[0] for pair, found in merge_bases.items() if len(found) == 1}
        verdicts: dict[Pair, Verdict] = {p: None for p, base in simple.items() if base in p}
        # One unreadable object fails a whole batch. The merges then show whose it is.
        with suppress(GitError):
            diverged = {pair: base for pair, base in simple.items() if base not in pair}
            verdicts |= self._shortcut.verdicts(git, diverged)
        in_doubt = [pair for pair in merge_bases if pair not in verdicts]
        try:
            merged, failed = merge_all(git, in_doubt)
        except GitError as error:
            if stopping():
                raise
            return verdicts, dict.fromkeys(in_doubt, str(error))
        return verdicts | {p: None if m.clean else m.paths for p, m in merged.items()}, failed
