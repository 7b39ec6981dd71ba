"""A clone of a repository, whose remote has a chosen number of open branches."""

import random
import subprocess
import time

from tests.repos import INJECTION, Repo

FLAGGED = "flagged"
"""The branch that has a finding."""
SEED = 1


def clone_with(source, folder, branches):
    """The source's own branches come first. Seeded edits make up the number."""
    subprocess.run(["git", "clone", "-q", "--bare", source, folder / "origin.git"], check=True)
    origin = Repo(folder / "origin.git")
    base = origin.git("symbolic-ref", "--short", "HEAD")
    own = origin.git("branch", "--format=%(refname:short)", "--no-merged", base).split()
    kept = own[: branches - 1]
    _feed(origin, "update-ref", *(f"delete refs/heads/{name}\n" for name in own[len(kept) :]))
    chance, files = random.Random(SEED), _text_files(origin, base)
    made = {
        f"edit/{number:03}": dict(_edited(origin, base, chance, p) for p in chance.sample(files, 2))
        for number in range(branches - 1 - len(kept))
    }
    for name, contents in (made | {FLAGGED: {"flagged.py": INJECTION}}).items():
        commit(origin, name, base, contents)
    subprocess.run(["git", "clone", "-q", origin.path, folder / "shop"], check=True)
    return Repo(folder / "shop")


def commit(repo, branch, parent, contents):
    """Needs no checkout. Returns the new head."""
    who = f"Ana <ana@example.com> {int(time.time()) - 3600} +0000"
    files = (
        f"M 644 inline {path}\ndata {len(text.encode())}\n{text}\n"
        for path, text in contents.items()
    )
    message = f"Work on {branch}"
    header = f"commit refs/heads/{branch}\ncommitter {who}\ndata {len(message)}\n{message}\n"
    _feed(repo, "fast-import", header, f"from {repo.git('rev-parse', parent)}\n", *files)
    return repo.git("rev-parse", branch)


def remote_branches(repo):
    listing = repo.git("branch", "-r", "--format=%(refname:lstrip=3)", "--no-merged", "HEAD")
    return listing.split()


def _text_files(repo, base):
    found = repo.git("grep", "-zIl", ".", base).split("\0")[:-1]
    return [entry.removeprefix(f"{base}:") for entry in found]


def _edited(repo, base, chance, path):
    text = subprocess.check_output(["git", "-C", repo.path, "show", f"{base}:{path}"])
    lines = text.decode(errors="replace").split("\n")
    lines.insert(chance.randrange(len(lines)), f"edit {chance.random()}")
    return path, "\n".join(lines)


def _feed(repo, command, *script):
    option = "--stdin" if command == "update-ref" else "--quiet"
    subprocess.run(
        ["git", "-C", repo.path, command, option], input="".join(script).encode(), check=True
    )
