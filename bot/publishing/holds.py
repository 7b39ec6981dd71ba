"""What keeps a task's commits from leaving this machine."""

from collections.abc import Iterator, Sequence

from bot.desk.lookout import Lookout
from bot.desk.row import Row
from bot.git import history
from bot.git.history import Commit
from bot.secrets import candidates
from bot.wording import listed

MOST_COMMITS = 500
_SECRET = "committed-secret"
_CERTAIN = ("token", "private-key")


def secrets_in(lookout: Lookout, commits: Sequence[Commit], task: str) -> Iterator[str]:
    """One that a later commit removed would be published all the same."""
    if len(commits) > MOST_COMMITS:
        yield f"It would push {len(commits):,} commits; the limit is {MOST_COMMITS}."
        return
    said = set()
    for commit in reversed(commits):
        at = commit.id[:9]
        message = history.message(lookout.repository.git, commit.id)
        if any(candidate.kind in _CERTAIN for candidate in candidates(message)):
            yield f"The message of commit {at} holds a secret. Have the agent reword it."
        if not commit.parents:
            yield f"Commit {at} begins a history of its own, which the remote does not have."
            continue
        findings, unread = lookout.read_range(commit.parents[0], commit.id)
        # What a merge takes over unchanged was read in its own commit, or is on the remote.
        own = _written_in_merge(lookout, commit) if commit.parents[1:] else None
        for finding in (f for f in findings if own is None or f.path in own):
            if finding.question == _SECRET and finding.id not in said:
                said.add(finding.id)
                if not finding.is_settled:
                    yield (
                        f"{finding.id} is a secret in {finding.path}:{finding.line}, at {at}."
                        f" If it is none, say verdict {finding.id} not-real. Otherwise tell {task}"
                        f" to rewrite that commit, or rotate it and accept {finding.id} WHY."
                    )
        for file in (f for f in unread if own is None or f.path in own or (own and not f.path)):
            if not file.reason.endswith("only for secrets"):
                what = file.path or "the change"
                yield f"In commit {at}, {what} could not be read for secrets: {file.reason}."


def _written_in_merge(lookout: Lookout, commit: Commit) -> set[str]:
    listing = ("diff-tree", "-c", "-r", "-z", "--name-only", "--no-commit-id", commit.id)
    return set(lookout.repository.git.text(*listing).split("\0")[:-1])


def red_checks(row: Row) -> str:
    outcomes = row.facts.proof.standing.outcomes if row.facts.proof else ()
    return listed([o.name for o in outcomes if o.result == "red" and o.required])
