import asyncio
import json
import os
import pty
import shutil
import sys
from pathlib import Path

import pytest

from bot.config.file import load
from tests.conformance.team import ROOT
from tests.conftest import Result
from tests.fakes.chat import eventually
from tests.fakes.discord_directory import DiscordWithDirectory
from tests.fakes.slack_directory import SlackWithDirectory

_FAKES = {"slack": SlackWithDirectory, "discord": DiscordWithDirectory}
_LAUNCH = (sys.executable, ROOT / "tests/conformance/launch.py")
# Leads a session whose terminal is the pty, as a shell's child does.
_IN_TERMINAL = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"


@pytest.fixture(autouse=True)
def no_agents_of_this_machine(scratch_home, tmp_path, monkeypatch):
    """PATH holds only what a test needs, and what init adopts does not outlive the test."""
    programs = tmp_path / "programs"
    programs.mkdir()
    for name in ("git", "bash", "sh", "bwrap", "touch", "cat", "mkdir", "env", "node"):
        if found := shutil.which(name):
            (programs / name).symlink_to(found)
    monkeypatch.setenv("PATH", str(programs))
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "CLAUDE_", "CODEX_", "OPENAI_", "OPENCODE_")):
            monkeypatch.delenv(name)
    before = set(os.environ)
    yield programs
    for name in set(os.environ) - before:
        if name.endswith(("_TOKEN", "_KEY")):
            del os.environ[name]


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


@pytest.fixture
def configure(state, repo):
    def write(top="", shop=""):
        state.mkdir(exist_ok=True)
        (state / "config.toml").write_text(f'{top}\n[projects.shop]\nrepo = "{repo.path}"\n{shop}')

    return write


def by_part(printed):
    return {one["part"]: one for one in json.loads(printed)["parts"]}


def doctor(landdesk, *flags):
    result = landdesk("doctor", "--json", *flags)
    parts = by_part(result.out)
    failures = [one for one in parts.values() if one["status"] == "failed"]
    assert result.status == bool(failures)
    assert all(one["fix"] for one in failures)
    return parts


class Screen:
    """Somebody at a pseudo-terminal, which echoes as a real one does."""

    def __init__(self):
        self.ours, self.theirs = pty.openpty()
        self.shown, self._read_to = "", 0
        asyncio.get_running_loop().add_reader(self.ours, self._read)

    def _read(self):
        self.shown += os.read(self.ours, 65536).decode(errors="replace").replace("\r", "")

    async def sees(self, words):
        try:
            await eventually(lambda: words in self.shown[self._read_to :], 60)
        except TimeoutError:
            raise AssertionError(f"No {words!r} in:\n{self.shown}") from None
        self._read_to = self.shown.index(words, self._read_to) + len(words)

    async def answer(self, question, keys, end="\n"):
        await self.sees(question)
        await eventually(lambda: self.shown.endswith((": ", "? ")))
        os.write(self.ours, (keys + end).encode())

    def close(self):
        asyncio.get_running_loop().remove_reader(self.ours)
        os.close(self.ours)
        os.close(self.theirs)


class Lead:
    """A team lead in the repository, whose shell knows where the fake is and has no token."""

    def __init__(self, chat, repo, state):
        self.chat, self.repo, self.state = chat, repo, state
        self.tokens = {name: v for name, v in chat.env.items() if name.endswith("_TOKEN")}
        self.screen, self.processes = Screen(), []

    @property
    def project(self):
        return load(self.state / "config.toml").projects["shop"]

    async def start(self, *argv, env=None, **streams):
        pointers = {name: v for name, v in self.chat.env.items() if name not in self.tokens}
        env = os.environ | pointers | {"PYTHONPATH": str(ROOT), "NO_COLOR": "1"} | (env or {})
        process = await asyncio.create_subprocess_exec(
            *argv, env=env, cwd=self.repo.path, **streams
        )
        self.processes.append(process)
        return process

    async def types(self, *words):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.screen.theirs)
        return await self.start(sys.executable, "-c", _IN_TERMINAL, *_LAUNCH, *words, **streams)

    async def runs(self, *words, env=None):
        streams = dict.fromkeys(("stdout", "stderr"), asyncio.subprocess.PIPE)
        process = await self.start(
            *_LAUNCH, *words, env=env, stdin=asyncio.subprocess.DEVNULL, **streams
        )
        out, err = await process.communicate()
        assert b"Traceback" not in err, err.decode()
        return Result(process.returncode, out.decode(), err.decode())

    async def sets_up(self, *more):
        flags = ("--chat", self.chat.name, "--channel", "shop", "--public", "no", "--admins", "Ana")
        done = await self.runs(
            "init", *flags, "--watches", "none", "--save-tokens", *more, env=self.tokens
        )
        assert done.status == 0, done.err
        return done

    async def starts_the_bot(self):
        await self.start(*_LAUNCH, "run", stdin=asyncio.subprocess.DEVNULL)
        await self.chat.connection()

    async def doctor(self, env=None):
        return by_part((await self.runs("doctor", "--json", env=env)).out)

    def written(self):
        return sorted(map(str, (*self.state.rglob("*"), *Path.home().rglob("*"))))


@pytest.fixture
async def lead(surface, repo, state):
    chat = _FAKES[surface]()
    await chat.start()
    lead = Lead(chat, repo, state)
    yield lead
    for process in lead.processes:
        if process.returncode is None:
            process.kill()
            await process.wait()
    lead.screen.close()
    await chat.stop()
    assert not getattr(chat, "invalid", None)
