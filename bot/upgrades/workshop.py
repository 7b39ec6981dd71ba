"""A throwaway room where package managers work. What they leave comes back as data."""

import re
import shlex
from collections.abc import Collection, Mapping
from dataclasses import replace

from bot.errors import LanddeskError
from bot.git.program import Git, decoded
from bot.runner import importing
from bot.runner.room import Room
from bot.runner.room_git import RoomGit, as_paths
from bot.runner.runner import Runner
from bot.runner.threads import in_thread
from bot.secrets import mask
from bot.wording import clipped

KEPT_CHARACTERS = 4000

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\0")
_COMPLAINT = re.compile(r"\berror\b|ERR_|×|YN00(01|35|82)|^because |^go: (?!downloading)", re.I)
_COMMIT = """
xargs -0 git --literal-pathspecs ls-files -z -m -d -o --exclude-standard -- |
    git update-index -z --add --remove --stdin
git update-ref HEAD "$(git commit-tree -p "$1" -m Bump "$(git write-tree)")"
"""


class Failed(LanddeskError):
    """These bumps cannot be kept. The message is one line."""

    def __init__(self, why: str, output: str = "") -> None:
        super().__init__(clipped(" ".join(mask(why).split()), 300))
        self.output = mask(output)[-KEPT_CHARACTERS:].strip("\n")


class Missing(Failed):
    """The package manager is not installed."""


class Workshop:
    def __init__(self, runner: Runner, room: Room, minutes: float) -> None:
        self._runner, self._room, self._minutes = runner, room, minutes
        self._git = RoomGit(runner, room)
        self.written: dict[str, bytes] = {}

    async def read(self, path: str) -> bytes:
        return await self._git.script('cat -- "$1"', path)

    async def write(self, path: str, content: bytes) -> None:
        await self._git.script('cat > "./$1"', path, stdin=content)
        self.written[path] = content

    async def run(self, folder: str, *argv: str, env: Mapping[str, str] | None = None) -> str:
        room = replace(self._room, env={**self._room.env, "NO_COLOR": "1", **(env or {})})
        script = f"cd {shlex.quote(f'./{folder}')}\n{shlex.join(argv)}"
        done = await self._runner.shell(script, room, self._minutes * 60)
        output = _ESCAPES.sub("", done.output)
        if done.status == 127:
            raise Missing(f"{argv[0]} is not installed here.", output)
        if done.status is None:
            raise Failed(f"{argv[0]} did not finish in {self._minutes:g} min.", output)
        if done.status:
            lines = output.strip().splitlines() or [f"status {done.status}"]
            first = next((at for at, line in enumerate(lines) if _COMPLAINT.search(line)), -1)
            raise Failed(f"{argv[0]} refused: {' '.join(lines[first:][:3])}", output)
        return output

    async def collect(self, git: Git, parent: str, paths: Collection[str]) -> str:
        """The parent's tree with these files and folders as they are now, written with `git`."""
        await self._git.script(_COMMIT, parent, stdin=as_paths(paths))
        head, pack = await importing.export(self._git, [parent])
        return await in_thread(_examined, git, parent, head, pack, paths)


def _examined(git: Git, parent: str, head: str, pack: bytes, paths: Collection[str]) -> str:
    """The project's settings can run code in the room, so what git said there is not trusted."""
    git.raw("index-pack", "--stdin", "--strict", stdin=pack)
    changes = git.raw("diff-tree", "-r", "-z", "--no-renames", parent, head).split(b"\0")
    for facts, name in zip(changes[::2], changes[1::2], strict=False):
        path = decoded(name)
        expected = any(f"{path}/".startswith(f"{allowed}/") for allowed in paths)
        if not expected or facts.split()[1] not in (b"100644", b"100755", b"000000"):
            raise Failed(f"The package manager did something unexpected to {path}.")
    return git.text("rev-parse", head + "^{tree}").strip()
