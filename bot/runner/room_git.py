"""Git in a folder that an agent can write to. It may run anything, so it runs in the room."""

import asyncio
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from bot.git.program import TIME_LIMIT, GitError, Output
from bot.runner.room import Room
from bot.runner.runner import KEPT_OUTPUT, Runner, Running

LARGEST_ANSWER = 256 * 2**20
"""This is also the limit on a task's commits, once they are compressed."""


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

    async def script(self, script: str, *args: str, stdin: bytes = b"") -> bytes:
        """Several git commands share one sandbox. Outside text goes in `args` or `stdin`."""
        try:
            async with (
                self._runner.start(["sh", "-ec", script, "sh", *args], self._room) as running,
                asyncio.timeout(TIME_LIMIT),
            ):
                running.stdin.write(stdin)
                running.stdin.close()
                out, err = await asyncio.gather(_answer(running), _complaints(running))
                output = Output(await running.wait(), out, err)
        except TimeoutError:
            raise GitError(f"git gave no answer in {TIME_LIMIT} seconds") from None
        if output.status:
            raise GitError(f"git failed in {self._room.folder}: {output.complaint}")
        return output.out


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
