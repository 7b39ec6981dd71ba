import os

import pytest

from bot.git.repository import Repository
from bot.journal.cache import Cache
from bot.packages import inventory
from bot.packages.package import Inventory, Package, Unreadable
from tests.repos import Repo

LINK = "it is a symbolic link, which is not followed"


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path)


def test_a_commit_and_its_working_tree_read_alike(repo, cache, monkeypatch):
    monkeypatch.setattr(inventory, "LARGEST_FILE", 100)
    (repo.path / "uv.lock").symlink_to("README")
    commit = repo.commit(
        {
            "café au lait/requirements.txt": "-r ../deps/base.pip\n-r ../../outside\nb==2\n",
            "deps/base.pip": "-r base.pip\na==1\n",
            "go.mod": "module shop\n",
            "Gemfile.lock": "GEM\n",
            "Cargo.lock": "#" * 101,
            "web/node_modules/x/yarn.lock": "junk",
        }
    )
    repository = Repository(repo.path / "deps")
    expected = Inventory(
        (
            Package("café au lait/requirements.txt", "PyPI", "b", "2"),
            Package("deps/base.pip", "PyPI", "a", "1"),
        ),
        ("café au lait/requirements.txt", "deps/base.pip", "go.mod"),
        (
            Unreadable("Cargo.lock", "it is larger than the limit of 32 MiB"),
            Unreadable("Gemfile.lock", "this kind of lockfile is not supported"),
            Unreadable("uv.lock", LINK),
        ),
    )
    assert inventory.read(repository.git, commit, cache) == expected

    monkeypatch.delattr(inventory, "parse")  # Everything is in the cache by now.
    assert inventory.read(repository.git, commit, cache) == expected
    assert inventory.read_folder(repository, cache) == expected
    assert inventory.read_folder(Repository(repo.path / ".git"), cache) == expected


def test_a_working_tree_is_read_as_it_is_on_disk(repo, cache, tmp_path):
    folders = ("edited", "deleted", "linked", "piped", "sparse")
    repo.commit({f"{name}/requirements.txt": "a==1\n" for name in folders})
    repo.git("update-index", "--skip-worktree", "sparse/requirements.txt")
    (repo.path / "edited/requirements.txt").write_text("a==2\n")
    (repo.path / "linked").rename(tmp_path / "outside")
    (repo.path / "linked").symlink_to(tmp_path / "outside")
    for name in ("deleted", "piped", "sparse"):
        (repo.path / name / "requirements.txt").unlink()
    os.mkfifo(repo.path / "piped/requirements.txt")

    found = inventory.read_folder(Repository(repo.path), cache)

    assert found.packages == (Package("edited/requirements.txt", "PyPI", "a", "2"),)
    assert [one.reason for one in found.unreadable] == [
        LINK,
        "it is not a regular file",
        "it is outside the sparse checkout",
    ]


def test_before_the_first_commit_only_ignored_files_are_left_out(tmp_path, cache):
    (folder := tmp_path / "new").mkdir()
    Repo(folder).git("init", "-q")
    (folder / ".gitignore").write_text("constraints.txt\n")
    for name in ("requirements.txt", "constraints.txt"):
        (folder / name).write_text("a==1\n")

    assert inventory.read_folder(Repository(folder), cache).files == ("requirements.txt",)
