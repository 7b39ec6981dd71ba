"""A flood, and faults whose timing is too exact to leave to the soak."""

import sys

import psutil
import pytest

from tests.conformance.conftest import on, on_platforms
from tests.fakes.chat import eventually
from tests.runner.needs import slow
from tests.tasks.conftest import scripted


@on_platforms
@slow
async def test_a_flood_is_cut_off_at_thirty_and_holds_up_nobody_else(team, chat):
    team.env["FAKE_PACE"] = "600"  # So the channel gets one answer, and the rest wait.
    await team.start()
    await chat.mention(chat.cy, "help first")
    await team.hears("first is not a command")
    await team.quiet()
    for number in range(200):
        await chat.mention(chat.cy, f"help zz{number}")
    refusal = await team.hears("30 commands waiting", "not run")
    await chat.command(chat.ana, "status")
    await team.hears("has been running")
    await eventually(lambda: team.query("SELECT count(*) FROM inbox") == [(202,)])
    assert team.said("30 commands waiting") == [refusal]
    assert refusal.only_for == chat.cy

    team.env["FAKE_PACE"] = "0"
    await team.restart()
    await eventually(lambda: len(team.said("zz", "is not a command")) >= 30, 60)
    await team.quiet()
    await chat.mention(chat.cy, "help last")
    await team.hears("last is not a command")
    answered = {seen.text.split()[0] for seen in team.said("zz", "is not a command")}
    assert answered == {f"zz{number}" for number in range(30)}


@on("slack")
@slow
async def test_a_deleted_channel_withdraws_no_reaction_and_hides_none_in_the_next(team, chat):
    old = await team.with_finding()
    await team.stop()
    first, chat.channel = chat.channel, chat.other_channel
    team.configure()
    await team.start()
    (new,) = await eventually(lambda: [s for s in team.said("F1 · SQL") if s is not old])
    await team.quiet()
    await chat.react(chat.ana, old, "✅")
    await team.shows(new, "Real · Ana")
    await team.stop()
    chat.workspace.joined.remove(first)
    await chat.react(chat.ben, new, "❌")
    await team.start()
    await team.shows(new, "Not real · Ben")
    assert "Earlier: real · Ana" in new.text


@on("slack")
@slow
async def test_notices_arrive_without_a_restart_once_it_is_invited_again(team, chat):
    await team.start()
    chat.workspace.joined.remove(chat.channel)
    team.make_injection()

    def status():
        return team.query("SELECT value FROM marks WHERE key = 'running bot'")[0][0]

    await eventually(lambda: "/invite @Landdesk" in status())
    chat.workspace.joined.add(chat.channel)
    await eventually(lambda: team.said("F1 · SQL injection"), 60)
    await eventually(lambda: "/invite" not in status())
    assert team.log.read_text().count("/invite") == 1


@on("slack")
@slow
@pytest.mark.skipif(sys.platform != "linux", reason="Needs prlimit")
async def test_an_agent_that_worked_through_a_full_disk_can_be_stopped(team, chat, tmp_path):
    file = tmp_path / "pid"
    agent = scripted(f"echo $$ > {file}; sleep 300")
    team.configure(top={"sandbox": "off", "agents": {"sh": agent}})
    await team.start()
    await chat.command(chat.ana, "start dawdle")
    pid = int(await eventually(lambda: file.exists() and file.read_text()))
    bot = psutil.Process(team.process.pid)
    limits = bot.rlimit(psutil.RLIMIT_FSIZE)
    bot.rlimit(psutil.RLIMIT_FSIZE, (0, limits[1]))
    assert not await chat.command(chat.ana, "stop dawdle")
    bot.rlimit(psutil.RLIMIT_FSIZE, limits)
    await chat.redeliver()
    await eventually(lambda: not psutil.pid_exists(pid), 60)
    await team.hears("Task dawdle", "Ana stopped it")
