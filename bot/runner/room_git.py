"""Git in a folder that an agent can write to. It may run anything, so it runs in the room."""

import asyncio
import os
from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, suppress
from dataclasses import replace

from bot.git.program import TIME_LIMIT, GitError, Output
from bot.runner.room import Room
from bot.runner.runner import KEPT_OUTPUT, Runner, Running

LARGEST_ANSWER = 256 * 2**20
"""This is also the limit on a task's commits, once they are compressed."""

_ON_EACH_LINE = """
while read -r _; do
  status=0 answer=$TMPDIR/out
  sh -ec "$@" < /dev/null > "$TMPDIR/out" 2> "$TMPDIR/err" || status=$? answer=$TMPDIR/err
  echo $status $(wc -c < "$answer")
  cat "$answer"
done
"""


def as_paths(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def fields(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


class RoomGit:
    def __init__(self, runner: Runner, room: Room) -> None:
        self._runner = runner
        # Whatever an agent planted gets no network here, even if the agent had one.
        env = {**room.env, "LC_ALL": "C", "GIT_CEILING_DIRECTORIES": str(room.folder.parent)}
        self._room = replace(room, hosts=(), env=env)

    def start(self, script: str, *args: str) -> AbstractAsyncContextManager[Running]:
        return self._runner.start(["sh", "-ec", script, "sh", *args], self._room)

    async def script(self, script: str, *args: str, stdin: bytes = b"") -> bytes:
        """Several git commands share one sandbox. Outside text goes in `args` or `stdin`."""
        try:
            async with self.start(script, *args) as running, asyncio.timeout(TIME_LIMIT):
                running.stdin.write(stdin)
                running.stdin.close()
                out, err = await asyncio.gather(_answer(running), _complaints(running))
                output = Output(await running.wait(), out, err)
        except TimeoutError:
            raise GitError(f"git gave no answer in {TIME_LIMIT} seconds") from None
        if output.status:
            raise GitError(f"git failed in {self._room.folder}: {output.complaint}")
        return output.out


class Repeater:
    """Runs one script many times in one sandbox, since starting that costs more than the script."""

    def __init__(self, git: RoomGit, script: str, *args: str) -> None:
        self._git, self._words = git, (script, "sh", *args)
        self._held = AsyncExitStack()
        self._running: Running | None = None

    async def run(self) -> bytes:
        if not self._running:
            starting = self._git.start(_ON_EACH_LINE, *self._words)
            self._running = await self._held.enter_async_context(starting)
        try:
            async with asyncio.timeout(TIME_LIMIT):
                self._running.stdin.write(b"\n")
                status, size = map(int, (await self._running.stdout.readline()).split())
                if size > LARGEST_ANSWER:
                    raise ValueError
                answer = await self._running.stdout.readexactly(size)
        except (OSError, ValueError, EOFError):
            await self.aclose()
            raise GitError("git gave no answer within the limits of time and size") from None
        if status:
            raise GitError(Output(status, b"", answer[-KEPT_OUTPUT:]).complaint)
        return answer

    async def aclose(self) -> None:
        self._running = None
        await self._held.aclose()


async def _answer(running: Running) -> bytes:
    answer = bytearray()
    while chunk := await running.stdout.read(2**20):
        answer += chunk
        if len(answer) > LARGEST_ANSWER:
            raise GitError(f"The work is over the limit of {LARGEST_ANSWER / 2**20:g} MiB.")
    return bytes(answer)


async def _complaints(running: Running) -> bytes:
    tail = b""
    with suppress(OSError):
        while chunk := await running.stderr.read(KEPT_OUTPUT):
            tail = (tail + chunk)[-KEPT_OUTPUT:]
    return tail
