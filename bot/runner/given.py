"""Refs in the user's repository that keep a task's base commits from being pruned."""

from bot.errors import LanddeskError
from bot.git.program import Git, as_lines
from bot.git.repository import Repository
from bot.runner.workspace import given_ref, task_refs


def resolve(repository: Repository, revision: str) -> str:
    if commit := repository.commit(revision):
        return commit
    raise LanddeskError(f"{revision} is not a commit in {repository.folder}.")


def pin(repository: Repository, task: str, revision: str) -> str:
    commit = resolve(repository, revision)
    Git(repository.folder).raw("update-ref", "--no-deref", given_ref(task, commit), commit)
    return commit


def unpin(repository: Repository, task: str) -> None:
    git = Git(repository.folder)
    refs = git.text("for-each-ref", "--format=%(refname)", task_refs(task) + "given/").split()
    git.raw("update-ref", "--no-deref", "--stdin", stdin=as_lines(f"delete {ref}" for ref in refs))
