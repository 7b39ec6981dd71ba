"""Starting a program, talking to it and ending it."""

import asyncio
import os
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from bot.runner.runner import KEPT_OUTPUT, CannotStart, Runner
from tests.runner.scripts import put, under

DAEMON = """
perl -e 'use POSIX; fork and exit; setsid; open F, ">up"; sleep 80' &
until [ -e up ]; do sleep 0.01; done
"""
"""Leaves its parent and its session, and holds on to standard output."""
BOT = """
import asyncio, sys
from pathlib import Path
from bot.runner.room import Room
from bot.runner.runner import Runner
from bot.runner.sandbox import Sandbox
name, program, state, folder, script = sys.argv[1:]
room = Room(Path(folder), Path(folder))
asyncio.run(Runner(Sandbox(name, program), Path(state)).shell(script, room, 80))
"""


def living_in(folder):
    """Processes that stand in the folder, whatever a sandbox calls it."""
    found = []
    for process in psutil.process_iter():
        with suppress(OSError):
            found += [process] * folder.samefile(f"/proc/{process.pid}/cwd")
    return found


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


@under("bwrap", "off")
async def test_a_shell_gives_its_status_and_the_end_of_its_output(runner, room):
    done = await runner.shell("seq 50000; cat; echo last >&2; (exit 3) | cat; echo no", room, 30)
    assert (done.status, len(done.output)) == (3, KEPT_OUTPUT)
    assert done.output.endswith("50000\nlast\n")


@under("bwrap", "srt", "off")
async def test_an_interrupt_reaches_the_program_itself(runner, room):
    script = "trap 'echo cost; exit 7' INT; read a; echo $a; while :; do sleep 0.01; done"
    async with runner.start(["sh", "-c", script], room) as running:
        running.stdin.write(b"ready\n")
        assert await running.stdout.readline() == b"ready\n"
        running.interrupt()
        assert (await running.stdout.read(), await running.wait()) == (b"cost\n", 7)


@under("bwrap", "off")
async def test_a_background_child_neither_holds_up_a_shell_nor_outlives_it(runner, room):
    assert (await runner.shell(DAEMON, room, 30)).status == 0
    assert living_in(room.folder) == []


@under("bwrap", "off")
async def test_a_timeout_ends_everything(runner, room):
    done = await runner.shell("echo begun; sleep 80 & sleep 80", room, 0.2)
    assert (done.status, living_in(room.folder)) == (None, [])


@under("bwrap", "off")
async def test_cancelling_ends_everything_even_with_output_unread(runner, room):
    async def work():
        async with runner.start(["sh", "-c", DAEMON + "yes"], room):
            await asyncio.Event().wait()

    task = asyncio.create_task(work())
    await until((room.folder / "up").exists)
    assert living_in(room.folder)
    task.cancel()
    await asyncio.wait([task])
    assert living_in(room.folder) == []


@under("bwrap", "srt", "off")
async def test_killing_the_bot_ends_everything(runner, room, state, tmp_path):
    sandbox = runner._sandbox
    bot = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", BOT, sandbox.name, sandbox.program, state, room.folder),
        DAEMON + "sleep 80",
        cwd=Path(__file__).parents[2],
    )
    await until((room.folder / "up").exists)
    descendants = psutil.Process(bot.pid).children(recursive=True)
    scratch = Path(descendants[0].cwd())
    assert living_in(room.folder) and (scratch / "orders").exists()
    bot.kill()
    await bot.wait()
    await until(lambda: not scratch.exists())
    assert living_in(room.folder) == []
    assert [p for p in descendants[1:] if p.is_running()] == []


@under("bwrap", "off")
async def test_what_cannot_start_says_why(runner, room):
    for argv, where, why in (
        (["no-such-agent"], room, "no-such-agent is not installed"),
        (["true"], replace(room, folder=room.folder / "gone"), "gone is not a folder"),
        (["echo", "a\0b"], room, "NUL"),
    ):
        with pytest.raises(CannotStart, match=why):
            async with runner.start(argv, where):
                pass


async def test_with_no_sandbox_nothing_starts(state, room, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    with pytest.raises(CannotStart, match=r'install bubblewrap.*sandbox = "off"'):
        await Runner("auto", state).shell("touch ran", room, 30)
    script = "#!/bin/sh\necho 'setting up uid map: Permission denied' >&2; exit 1"
    put(tmp_path / "bin/bwrap", script, executable=True)
    with pytest.raises(CannotStart, match=r'uid map.*User namespaces.*sandbox = "off"'):
        Runner("auto", state).containment()
    assert os.listdir(room.folder) == []  # noqa: PTH208


def test_a_mac_uses_sandbox_runtime(state, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(put(tmp_path / "bin/srt", "", executable=True).parent))
    monkeypatch.setattr(sys, "platform", "darwin")
    assert Runner("auto", state).containment() == "sandbox-runtime"


async def test_a_sandbox_that_fails_is_not_a_program_that_failed(
    state, room, tmp_path, monkeypatch
):
    script = '#!/bin/sh\ncase "$*" in *inside.py*) echo "no mounts left" >&2; exit 1; esac'
    put(tmp_path / "bin/bwrap", script, executable=True)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    with pytest.raises(CannotStart, match="no mounts left"):
        await Runner("auto", state).shell("true", room, 30)


async def test_cancelling_a_start_lets_the_keeper_clear_up(runner, room, monkeypatch):
    """asyncio would kill it, and a sandbox that is half made would then wait for ever."""
    loop, killed = asyncio.get_running_loop(), []
    start = loop.subprocess_exec

    def cancelled_meanwhile(*arguments, **options):
        loop.call_soon(starting.cancel)
        return start(*arguments, **options)

    monkeypatch.setattr(loop, "subprocess_exec", cancelled_meanwhile)
    monkeypatch.setattr("subprocess.Popen.kill", lambda keeper: killed.append(keeper))
    starting = asyncio.create_task(runner.shell("sleep 300", room, 300))
    await asyncio.wait([starting])
    assert (starting.cancelled(), killed) == (True, [])
