"""Runs git so that it never prompts, never takes optional locks and never outlives us."""

import os
import signal
import subprocess
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bot.errors import LanddeskError
from bot.tether import tethered

TIME_LIMIT = 300

# Set when we are started from a git hook or alias; they would redirect every call.
_REDIRECTS = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_DIFF_OPTS",
)
_SETTINGS = (
    "core.bigFileThreshold=16m",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "log.showSignature=false",
    "i18n.logOutputEncoding=UTF-8",
    "core.hooksPath=/dev/null",
)

_running: set[subprocess.Popen[bytes]] = set()
_stopping = threading.Event()


class GitError(LanddeskError):
    """Git could not answer."""


@dataclass(frozen=True)
class Output:
    status: int
    out: bytes
    err: bytes

    @property
    def complaint(self) -> str:
        lines = [line for line in decoded(self.err).splitlines() if line.strip()]
        stated = [
            line.split(": ", 1)[1] for line in lines if line.startswith(("fatal: ", "error: "))
        ]
        return (stated or lines or [f"git exited with status {self.status}"])[0].strip()


def decoded(raw: bytes) -> str:
    return raw.decode(errors="replace")


def as_lines(lines: Iterable[str]) -> bytes:
    return "".join(line + "\n" for line in lines).encode()


def stop_all() -> None:
    """End every git this process started, and refuse to start more."""
    _stopping.set()
    for process in list(_running):
        _end(process)


def stopping() -> bool:
    """Failures from now on say nothing about the repository."""
    return _stopping.is_set()


def _end(process: subprocess.Popen[bytes]) -> None:
    # SIGTERM lets git remove its lock files.
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)


class Git:
    def __init__(self, folder: Path, env: Mapping[str, str] | None = None) -> None:
        self.folder = folder
        self._env = {name: value for name, value in os.environ.items() if name not in _REDIRECTS}
        self._env |= {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
        self._env |= env or {}
        # An agent could spoil a shared checkout's .git, and dress the rest as a bare repository.
        is_checkout = os.path.lexists(folder / ".git")
        self._settings = (*_SETTINGS, *["safe.bareRepository=explicit"] * is_checkout)

    def run(self, *args: str, stdin: bytes = b"") -> Output:
        with self.started(args) as process:
            try:
                out, err = process.communicate(stdin, timeout=TIME_LIMIT)
            except subprocess.TimeoutExpired:
                raise GitError(f"git gave no answer in {TIME_LIMIT} seconds") from None
        return Output(process.returncode, out, err)

    def raw(self, *args: str, stdin: bytes = b"") -> bytes:
        output = self.run(*args, stdin=stdin)
        if output.status:
            raise GitError(output.complaint)
        return output.out

    def text(self, *args: str, stdin: bytes = b"") -> str:
        return decoded(self.raw(*args, stdin=stdin))

    def first_bytes(self, limit: int, *args: str) -> bytes:
        """The start of an output that may be too large to hold."""
        with self.started(args) as process:
            assert process.stdout and process.stderr
            start: bytes = process.stdout.read(limit)
            if len(start) < limit and process.wait():
                raise GitError(Output(process.returncode, start, process.stderr.read()).complaint)
            return start

    @contextmanager
    def started(self, args: tuple[str, ...]) -> Iterator[subprocess.Popen[bytes]]:
        if _stopping.is_set():
            raise GitError("Landdesk is stopping")
        settings = [word for setting in self._settings for word in ("-c", setting)]
        try:
            process = subprocess.Popen(
                ["git", "-C", str(self.folder), *settings, *args],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=self._env,
                start_new_session=True,  # Without a terminal, ssh cannot stop to ask.
            )
        except FileNotFoundError:
            raise GitError("git is not installed, or is not on PATH") from None
        _running.add(process)
        with process, tethered(process.pid, args):
            try:
                yield process
            finally:
                _end(process)
                _running.discard(process)
