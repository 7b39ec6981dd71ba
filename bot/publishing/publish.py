"""Pushes a task's own branch, fast-forward only, and opens or updates its pull request.

Every step can be repeated, so a crash halfway only means doing it again.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from bot.desk.lookout import Lookout
from bot.desk.row import Row
from bot.errors import BadInput, LanddeskError
from bot.forges.locate import NoForge, git_login
from bot.git import history
from bot.git.history import Commit
from bot.git.program import Git, GitError, decoded
from bot.git.refs import FETCHED, LOCAL
from bot.publishing import description, holds
from bot.tasks.store import Tasks
from bot.tasks.task import GOING, Task
from bot.wording import counted, listed
from bot.work import remotes
from bot.work.remotes import Remote


@dataclass(frozen=True)
class Published:
    result: Literal["opened", "updated", "pushed", "held"]
    reasons: tuple[str, ...] = ()
    """Why it was held, or what else there is to know."""
    url: str = ""
    number: int = 0


def refuse_unless_publishable(task: Task) -> None:
    if task.part == "replay":
        raise BadInput(f"{task.name} is a replay, and those are never published.")
    if task.part == "loser" or (task.part == "entrant" and task.state != "dropped"):
        why = f"Say pick {task.name} first." if task.part == "entrant" else "Another was picked."
        raise BadInput(f"{task.name} is in a race. {why}")
    if task.workspace == "checkout":
        raise BadInput(f"{task.name} worked in the shared checkout, so it has no branch to push.")
    if task.state == "dropped":
        raise BadInput(f"{task.name} was dropped.")
    if task.state in GOING:
        raise BadInput(f"{task.name} is still {task.state}. Wait for it, or stop it first.")
    if task.head in ("", task.start):
        raise BadInput(f"{task.name} has no commits to publish.")


def publish(lookout: Lookout, tasks: Tasks, task: Task, who: str, why: str) -> Published:
    """`who` is empty when the project's settings asked. `why` lets red checks through."""
    refuse_unless_publishable(task)
    lookout.hosting.remote()  # Without one, say so before anything else.
    if problems := remotes.fetch_all(tasks.journal, lookout.project, lookout.repository, True):
        raise LanddeskError(problems[0])
    remote = lookout.hosting.remote()
    look = lookout.look(include=[task.branch], read_now=[task.branch], reads=False, forecasts=False)
    row = next((r for r in look.rows if r.work.name == task.branch and r.work.files), None)
    if row is None:
        raise BadInput(f"{task.name} has nothing left to land on {look.base}.")
    if row.work.diverged:
        return _diverged(tasks, task, remote)

    git, head = lookout.repository.git, row.work.head
    new = list(history.log(git, [head], (ref.head for ref in remote.branches.values())).values())
    own = {commit.id for commit in row.work.commits}
    others = [commit for commit in new if commit.id not in own]
    reasons = list(holds.secrets_in(lookout, new, task.name))
    red = holds.red_checks(row)
    excuse = (
        f"Published red by {who}: {why}" if red and why else task.excuse * (task.published == head)
    )
    if red and not excuse:
        reasons.append(f"{red} is red. To publish anyway, say why: publish {task.name} REASON")
    if others and not who:
        reasons.append(f"It would also push {_named(others)}. Say publish {task.name} to do so.")
    if reasons:
        return Published("held", tuple(reasons))

    if task.branch not in remote.branches or remote.branches[task.branch].head != head:
        _push(lookout, remote, task.branch, head)
    tasks.set(task.id, published=head, first_published=task.first_published or head, excuse=excuse)
    notes = [f"It also pushed {_named(others)}."] if others else []
    notes += _worth_knowing(row, task)
    base = row.work.parent if row.work.parent in remote.branches else row.work.target.name
    if lacking := lookout.hosting.lacks():
        notes.append(f"No pull request was opened. {lacking}")
        return Published("pushed", tuple(notes), remote.comparison_link(base, task.branch))
    try:
        return _propose(lookout, tasks, task, row, base, excuse, notes)
    except LanddeskError as error:
        text = f"{task.branch} is pushed, but its pull request is not up to date: {error}"
        raise LanddeskError(text) from None


def _worth_knowing(row: Row, task: Task) -> Iterator[str]:
    outcomes = row.facts.proof.standing.outcomes if row.facts.proof else ()
    if unrun := [outcome.name for outcome in outcomes if outcome.result == "unknown"]:
        yield f"{listed(unrun)} gave no result here at this commit. See check {task.name}."
    if task.state not in ("done", "ended"):
        yield f"Its agent had not finished: the task is {task.state}."
    if row.facts.closed_pull:
        yield f"#{row.facts.closed_pull}, from the same branch, was closed."


def _named(commits: list[Commit]) -> str:
    some = listed([commit.id[:9] for commit in commits], 2)
    return f"{counted(len(commits), 'commit')} that it builds on and nobody had pushed ({some})"


def _diverged(tasks: Tasks, task: Task, remote: Remote) -> Published:
    theirs = remote.branches[task.branch].head
    tasks.set(task.id, bring=tuple(dict.fromkeys((*task.bring, theirs))))
    reason = (
        f"{task.branch} on {remote.name} has commits that the task lacks, and Landdesk never"
        f" forces a push. Say retry {task.name} to merge them in, then publish again."
    )
    return Published("held", (reason,))


def _push(lookout: Lookout, remote: Remote, branch: str, head: str) -> None:
    """To the address, since a push to the remote's name would write its tracking ref."""
    folder = lookout.repository.folder
    url = Git(folder).text("remote", "get-url", "--push", "--", remote.name).strip()
    try:
        location = lookout.hosting.location()
        login, token = git_login(location, url), location.token_envs[0]
    except NoForge:
        login, token = {}, ""
    pushed = Git(folder, login).run(
        *("-c", "push.pushOption=", "push", "--porcelain", "--no-force", "--no-follow-tags"),
        *("--recurse-submodules=no", "--", url, f"{head}:{LOCAL}{branch}"),
    )
    if pushed.status:
        rejections = [line for line in decoded(pushed.out).splitlines() if line.startswith("!")]
        said = [line for line in decoded(pushed.err).splitlines() if line.startswith("remote: ")]
        why = rejections[0].rpartition("\t")[2] if rejections else pushed.complaint
        details = " ".join(line.removeprefix("remote: ").strip() for line in said[:10])
        if token and url.startswith("http") and re.search("Username|Authentication|40[13]", why):
            details = f"{token} must hold a token that may push."
        raise GitError(f"{remote.name} did not take {branch}: {why}. {details}".strip())
    Git(folder).raw("update-ref", "--no-deref", f"{FETCHED}{remote.name}/{branch}", head)


def _propose(
    lookout: Lookout, tasks: Tasks, task: Task, row: Row, base: str, excuse: str, notes: list[str]
) -> Published:
    forge, board = lookout.hosting.forge(), lookout.hosting.board
    text = description.body(row, task, excuse, lookout.project.public)
    ours = (p for p in forge.open_pulls() if p.branch == task.branch and not p.from_fork)
    known = next(ours, None)
    pull = known or forge.open_pull(task.branch, base, description.title(row, task), text)
    if (whole := description.merged(pull.body, text)) != pull.body:
        forge.describe(pull, whole)
    board.keep_pull(pull)
    tasks.set(task.id, pull_url=pull.url)
    return Published("updated" if known else "opened", tuple(notes), pull.url, pull.number)
