"""What Landdesk asks of a forge. Nothing here merges, closes, approves or resolves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

JobState = Literal["passed", "red", "running", "skipped", "cannot tell"]
"""The last covers cancelled, stale, waiting for a person, and any word that we do not know."""

CiOutcome = Literal["red", "passed", "running", "nothing ran", "cannot tell"]

LATEST_PULLS = 100


@dataclass(frozen=True)
class Job:
    name: str
    state: JobState
    said: str = ""
    """The forge's own word for its state, or its description of it."""
    url: str = ""
    handle: str = ""
    """Whatever its forge needs to find its log."""


@dataclass(frozen=True)
class Ci:
    jobs: tuple[Job, ...] = ()
    """The latest attempt at each. One that is allowed to fail, and did, counts as skipped."""

    @property
    def outcome(self) -> CiOutcome:
        states = {job.state for job in self.jobs}
        order: tuple[CiOutcome, ...] = ("red", "running", "cannot tell", "passed")
        return next((outcome for outcome in order if outcome in states), "nothing ran")

    @property
    def deciding(self) -> list[Job]:
        return [job for job in self.jobs if job.state == self.outcome]


@dataclass(frozen=True)
class Failure:
    step: str
    log: str
    """The end of the failing part, masked. When there is none to be had, a sentence on why."""


@dataclass(frozen=True)
class Pull:
    number: int
    state: Literal["open", "merged", "closed"]
    title: str
    body: str
    url: str
    author: str
    head: str
    branch: str
    base: str
    ref: str
    """Where its head can be fetched from the base's repository."""
    from_fork: bool
    """Also when its source has been deleted, or cannot be told."""
    draft: bool
    updated_at: str
    asks_review: bool = False
    """Somebody's review is requested."""


@dataclass(frozen=True)
class Merged:
    pull: Pull
    at: str
    commit: str
    """The merge, the squash, or the last of the rebased commits."""
    base_commit: str
    """One of the base's from before the merge. It may be empty unless `commit` is the head."""


@dataclass(frozen=True)
class Reviews:
    """Each reviewer's latest word that has not been dismissed. Strangers' do not count."""

    approved_by: tuple[str, ...] = ()
    changes_requested_by: tuple[str, ...] = ()
    lacks_approval: bool = False
    """The base requires more approvals, or a review was requested and nobody has approved."""


@dataclass(frozen=True)
class Comment:
    id: str
    author: str
    text: str
    url: str = ""
    path: str = ""
    line: int = 0


class Forge(Protocol):
    """Every method blocks, may be called from several threads, and raises only WebError."""

    def ci(self, commit: str) -> Ci:
        """A commit that the forge lacks raises with the cause "unknown commit"."""

    def failure(self, job: Job) -> Failure:
        """Raises only when the forge is unreachable. A log that is missing is no error."""

    def open_pulls(self) -> Sequence[Pull]: ...

    def merged_pulls(self, base: str) -> Sequence[Merged]:
        """Those merged into `base` among the LATEST_PULLS last updated, in no order."""

    def pull(self, number: int) -> Pull: ...

    def reviews(self, pull: Pull) -> Reviews: ...

    def comments(self, pull: Pull) -> Sequence[Comment]:
        """What collaborators wrote in reviews, on lines and in the conversation, oldest first.

        Not bots, system notes, unsubmitted reviews, approvals or resolved threads.
        """

    def open_pull(self, branch: str, base: str, title: str, body: str) -> Pull:
        """If one from this branch is open already, that is returned unchanged."""

    def describe(self, pull: Pull, body: str) -> None: ...
