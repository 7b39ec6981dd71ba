"""Successive merges in memory, each on the last one's result, by one git process."""

import hashlib
import os
import re
import selectors
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from subprocess import Popen
from typing import NamedTuple

from bot.git.program import TIME_LIMIT, Git, GitError, Output, as_lines, decoded
from bot.git.repository import Repository

_LARGEST_BUFFER = 65_536
_ANSWER = re.compile(r"([01])\0([0-9a-f]{40,})\0?(.*)", re.DOTALL)
_SIDE_SUFFIX = re.compile(r"~[0-9a-f]{40,}(?:_\d+)?$")


class Merged(NamedTuple):
    commit: str
    """Empty after a conflict."""
    paths: list[str]


@contextmanager
def merging(repository: Repository) -> Iterator["Merger"]:
    """What it makes is thrown away afterwards."""
    with repository.scratch() as git, ExitStack() as processes:
        yield Merger(git, processes)


class Merger:
    def __init__(self, git: Git, processes: ExitStack) -> None:
        self.git, self._processes = git, processes
        where = ("--show-object-format", "--path-format=absolute", "--git-path", "objects")
        self._hash, folder = os.fsdecode(git.raw("rev-parse", *where)).splitlines()
        self._objects = Path(folder)
        self._process: Popen[bytes] | None = None
        self._unread = self._errors = b""

    def merge(self, onto: str, head: str) -> Merged:
        """Raises GitError for a pair that git cannot merge. The next pair starts a new process."""
        is_first = self._process is None
        self._process = process = self._process or self._start()
        assert process.stdin
        with suppress(BrokenPipeError):  # Reading says why it ended.
            os.write(process.stdin.fileno(), as_lines([f"{onto} {head}", self._padding]))
        try:
            if not is_first:
                self._next_answer(process)  # To the last padding.
            if not (answer := _ANSWER.search(decoded(self._next_answer(process)))):
                raise GitError("git's answer could not be read")
        except GitError:
            self._process = None
            self._processes.close()
            raise
        if answer[1] == "1":
            return Merged(self._commit(answer[2], onto, head), [])
        return Merged("", sorted({_SIDE_SUFFIX.sub("", p) for p in answer[3].split("\0") if p}))

    def _start(self) -> Popen[bytes]:
        self._unread = self._errors = b""
        quickly = ("-c", "core.looseCompression=0", "-c", "core.fsync=none")
        command = (*quickly, "merge-tree", "--stdin", "--name-only", "--no-messages", "-z")
        return self._processes.enter_context(self.git.started(command))

    def _next_answer(self, process: Popen[bytes]) -> bytes:
        assert process.stdout and process.stderr
        while b"\0\0" not in self._unread:
            with selectors.DefaultSelector() as waiting:
                for pipe in (process.stdout, process.stderr):
                    waiting.register(pipe, selectors.EVENT_READ)
                ready = [key.fileobj for key, _ in waiting.select(TIME_LIMIT)]
            if not ready:
                raise GitError(f"git gave no answer in {TIME_LIMIT} seconds")
            if process.stderr in ready:
                self._errors += os.read(process.stderr.fileno(), _LARGEST_BUFFER)
            if process.stdout in ready:
                if not (more := os.read(process.stdout.fileno(), _LARGEST_BUFFER)):
                    errors = self._errors + process.stderr.read()
                    raise GitError(Output(process.wait(), b"", errors).complaint)
                self._unread += more
        answer, _, self._unread = self._unread.partition(b"\0\0")
        return answer

    @cached_property
    def _padding(self) -> str:
        """A pair whose answer is long enough to push the one before it out of git's buffer.

        Git 2.39 does not flush. One side deletes a file with a very long name; the other edits it.
        """

        def tree_with(text: bytes) -> str:
            blob = bytes.fromhex(self._write("blob", text))
            return self._write("tree", b"100644 %s\0%s" % (b"x" * _LARGEST_BUFFER, blob))

        root = self._commit(tree_with(b"old"))
        sides = self._write("tree", b""), tree_with(b"new")
        return " ".join(self._commit(tree, root) for tree in sides)

    def _commit(self, tree: str, *parents: str) -> str:
        """Dated after any real commit, or git would walk all history to find a merge base."""
        nobody = "Landdesk <> 4000000000 +0000"
        header = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
        lines = [*header, f"author {nobody}", f"committer {nobody}", "", "Trial merge"]
        return self._write("commit", as_lines(lines))

    def _write(self, kind: str, body: bytes) -> str:
        whole = b"%s %d\0%s" % (kind.encode(), len(body), body)
        id = hashlib.new(self._hash, whole).hexdigest()
        file = self._objects / id[:2] / id[2:]
        if not file.exists():
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(zlib.compress(whole, 1))
        return id
