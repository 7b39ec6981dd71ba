"""A bare repository of the bot's own, holding only the commits that one clone was given.

The clone borrows its objects and cannot write to it, so the bot can run git there.
"""

import os
from pathlib import Path

from bot.git.program import Git, as_lines
from bot.git.repository import Repository
from bot.runner.packs import link_history, shallow_commits

MOST_TAGS = 200


class Store:
    def __init__(self, repository: Repository, folder: Path, state: Path) -> None:
        self._repository, self._state = repository, state
        self.folder = folder
        self.objects = folder / "objects"

    def git(self, **env: str) -> Git:
        return Git(self.folder, {"GIT_DIR": str(self.folder), **env})

    def create(self, commit: str, clone: Path) -> None:
        """Also makes the clone, with no files yet. Only here may the bot run git in it."""
        hashes = "sha1" if len(commit) == 40 else "sha256"
        init = ("init", "-q", "--template=", f"--object-format={hashes}")
        for folder, options in ((self.folder, ["--bare"]), (clone, [])):
            folder.mkdir(parents=True)
            Git(folder).raw(*init, *options)
        (clone / ".git/objects/info/alternates").write_bytes(os.fsencode(self.objects) + b"\n")
        self.add(commit)
        if (self.folder / "shallow").exists():
            (clone / ".git/shallow").write_bytes((self.folder / "shallow").read_bytes())
        self._give_tags(commit, clone)

    def add(self, commit: str) -> None:
        link_history(self._repository, commit, self._state, self.objects)
        if ends := shallow_commits(self._repository):
            self._end_history_at(ends)
        self.git().raw("update-ref", f"refs/given/{commit}", commit)

    def given(self) -> list[str]:
        return self.git().text("for-each-ref", "--format=%(objectname)", "refs/given/").split()

    def _give_tags(self, commit: str, clone: Path) -> None:
        """Those in the commit's history, since many projects take their version from them."""
        listing = self._repository.git.raw(
            *("for-each-ref", f"--merged={commit}", "--sort=-creatordate", f"--count={MOST_TAGS}"),
            *("--format=%(objectname) %(refname) %(type)", "refs/tags/"),
        )
        tags = [words for words in map(bytes.split, listing.splitlines()) if words[2:] != [b"tag"]]
        if annotated := b"".join(words[0] + b"\n" for words in tags if words[2:]):
            pack = self._repository.git.raw("pack-objects", "-q", "--stdout", stdin=annotated)
            self.git().raw("index-pack", "--stdin", stdin=pack)
        if updates := b"".join(b"create %s %s\n" % (name, id) for id, name, *_ in tags):
            Git(clone).raw("update-ref", "--stdin", stdin=updates)

    def _end_history_at(self, commits: list[str]) -> None:
        check = ("cat-file", "--batch-check=%(objectname)")
        answers = self.git().text(*check, stdin=as_lines(commits)).splitlines()
        with (self.folder / "shallow").open("ab") as file:
            file.write(as_lines(line for line in answers if not line.endswith("missing")))
