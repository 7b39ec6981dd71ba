"""Brings a project's board up to date, asking first about what is most likely to have changed."""

import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

from bot.forges.board import Board, CiRecord
from bot.forges.forge import Ci, Forge, Pull
from bot.git import refs
from bot.git.program import stopping
from bot.git.repository import Repository
from bot.web import WebError

MOST_QUESTIONS = 60
"""In one poll, beside the list of pull requests. The rest wait for the next."""
SETTLED_SECONDS = 300
_MAY_YET_START_SECONDS = 900
_GIVEN_UP_SECONDS = 86400
_AT_ONCE = 8


@dataclass(frozen=True)
class Poll:
    forge: Forge
    board: Board

    def pulls(self, fetch: Callable[[], object]) -> None:
        before = self.board.open_pulls()
        now = {pull.number: pull for pull in self.forge.open_pulls()}
        for pull in now.values():
            self.board.keep_pull(pull)
        # Only the forge can say whether one that left the list was merged.
        left = [self._fate(before[number].pull) for number in before.keys() - now.keys()]
        if any(pull.state == "merged" for pull in left):
            fetch()  # Work that waits for these must start from a base that has them.
        for pull in left:
            self.board.keep_pull(pull)

    def forks(self, repository: Repository, remote: str) -> None:
        """The remote's branches hold every pull request but these."""
        wanted = [r.pull for r in self.board.open_pulls().values() if r.pull.from_fork]
        held = refs.fork_heads(repository.git)
        self.board.keep_fork_heads([*held.values(), *(pull.head for pull in wanted)])
        refs.forget_forks(repository.folder, held.keys() - {pull.number for pull in wanted})
        moved = {pull.number: pull.ref for pull in wanted if held.get(pull.number) != pull.head}
        refs.fetch_pulls(repository.folder, remote, moved, refs.FORKS)

    def details(self, heads: Collection[str], everything: bool) -> None:
        """CI at these commits, and the reviews of open pull requests."""
        known, now = self.board.ci(heads), time.time()
        questions = [(_due_at(known.get(head)), partial(self._ci, head)) for head in heads]
        questions += [
            (record.reviews_at + SETTLED_SECONDS, partial(self._reviews, record.pull))
            for record in self.board.open_pulls().values()
        ]
        questions.sort(key=lambda question: question[0])
        due = [ask for at, ask in questions if everything or at <= now]
        _ask(due if everything else due[:MOST_QUESTIONS])

    def _fate(self, pull: Pull) -> Pull:
        try:
            return self.forge.pull(pull.number)
        except WebError as error:
            if error.status != 404:
                raise
            return replace(pull, state="closed")

    def _ci(self, head: str) -> None:
        try:
            self.board.keep_ci(head, self.forge.ci(head))
        except WebError as error:
            if error.cause != "unknown commit":
                raise
            self.board.keep_ci(head, Ci())

    def _reviews(self, pull: Pull) -> None:
        self.board.keep_reviews(pull.number, self.forge.reviews(pull))


def _due_at(record: CiRecord | None) -> float:
    if record is None:
        return 0
    # A quick job can pass before a slow one has been reported at all.
    patience = _GIVEN_UP_SECONDS if record.ci.outcome == "running" else _MAY_YET_START_SECONDS
    in_flux = record.at - record.first_at < patience
    return record.at + (0 if in_flux else SETTLED_SECONDS)


def _ask(questions: Sequence[Callable[[], None]]) -> None:
    """One bad answer does not keep the others off the board; a forge that is down ends it."""
    failures: list[WebError] = []

    def attempt(question: Callable[[], None]) -> None:
        if not stopping() and not any(failure.cause == "unreachable" for failure in failures):
            try:
                question()
            except WebError as error:
                failures.append(error)

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        list(pool.map(attempt, questions))
    if failures:
        raise failures[0]
