"""A commit for the checks to run on, made of the files of two others."""

from collections.abc import Iterable
from pathlib import Path

from bot.git.program import Git
from bot.git.repository import Repository
from bot.runner.committing import IDENTITY
from bot.temporary import temporary_folder


def laid_over(repository: Repository, under: str, over: str, paths: Iterable[str]) -> str:
    """A child of `under` with these paths as in `over`, or deleted. No ref points to it."""
    listing = repository.git.text("ls-tree", "-r", "-z", over).split("\0")[:-1]
    theirs = {line.partition("\t")[2]: line for line in listing}
    orders = "".join(theirs.get(p, f"0 {'0' * len(over)}\t{p}") + "\0" for p in sorted(paths))
    with temporary_folder() as folder:
        git = Git(repository.folder, {"GIT_INDEX_FILE": str(Path(folder, "index")), **IDENTITY})
        plain = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")
        git.raw(*plain, "read-tree", under)
        git.raw(*plain, "update-index", "--replace", "-z", "--index-info", stdin=orders.encode())
        tree = git.text(*plain, "write-tree").strip()
        return git.text("commit-tree", "--no-gpg-sign", tree, "-p", under, "-m", "Overlay").strip()
