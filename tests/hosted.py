"""A project with a remote and a forge, and somebody else's clone of it."""

import pytest

from tests.fakes.github import FakeGitHub


class Project:
    """`repo` is where Landdesk runs. What `colleague` pushes, it learns of only by fetching."""

    def __init__(self, forge, repo, folder):
        self.forge, self.repo = forge, repo
        self.colleague = repo.clone(folder / "colleague")
        self.colleague.git("remote", "set-url", "origin", forge.push_url)
        self.colleague.git("push", "-q", "origin", "main")
        repo.git("remote", "add", "origin", forge.clone_url)
        repo.git("fetch", "-q", "origin")

    def push(self, branch, files, **when_and_who):
        colleague = self.colleague
        if branch == "main":
            colleague.git("pull", "-q", "--ff-only", "origin", "main")
            head = colleague.commit(files, **when_and_who)
        else:
            head = colleague.branch(branch, files, **when_and_who)
        colleague.git("push", "-q", "origin", branch)
        return head

    def pushed(self, branch):
        listed = self.repo.git("ls-remote", "origin", f"refs/heads/{branch}")
        return listed.partition("\t")[0]


@pytest.fixture
def shop_on_github(repo, tmp_path, monkeypatch):
    with FakeGitHub(tmp_path) as forge:
        for name, token in forge.env.items():
            monkeypatch.setenv(name, token)
        yield Project(forge, repo, tmp_path)
