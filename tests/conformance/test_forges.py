"""Forges and watches from chat, through a real process. The agent is a script."""

import signal

from tests.conformance.conftest import on, on_platforms
from tests.fakes.chat import eventually
from tests.hosted import Project
from tests.runner.needs import slow
from tests.tasks.conftest import scripted

TOP = {"sandbox": "off", "agents": {"sh": scripted("echo 19 > rate.txt")}}


@on("slack", "discord")
async def test_a_red_commit_on_gitea_becomes_a_pull_request_that_a_person_merges(
    gitea, team, chat, repo, tmp_path
):
    forge = gitea.project()
    shop, team.env = Project(forge, repo, tmp_path), forge.env
    team.configure(
        top=TOP,
        forge=forge.settings,
        fetch_seconds=0.5,
        checks={"test": "grep 19 rate.txt"},
        watches={"ci": {"schedule": "* * * * * *"}},
    )
    await team.start()
    await chat.command(chat.ben, "watch on ci --agents")
    await team.hears("Only admins")
    await chat.command(chat.ana, "watch on ci --agents")
    await team.hears("starts an agent on each red commit")
    red = shop.push("main", {"rate.txt": "0\n"})
    for job in ("lint", "test", "build"):
        forge.set_ci(red, job, "red", log="expected 19")
    finding = await team.hears("W1", "CI is red on main")
    await team.hears("Finished: green")
    await team.stop(signal.SIGKILL)
    await team.start()
    forge.set_ci(red, "test", "red", log="expected 19 again")
    assert not forge.pulls()
    await chat.click(chat.ben, await team.hears("Task fix-ci-main"), "Publish")
    await team.hears("is published as #1")
    await chat.command(chat.ben, "desk")
    await team.hears("landdesk/fix-ci-main", "#1")

    forge.squash_merge(1)
    forge.set_ci(shop.pushed("main"), "test", "passed")
    await team.shows(finding, "no longer so")
    await chat.command(chat.ben, "desk")
    await team.hears("Desk · shop · nothing waiting")
    assert team.said("CI is red on") == [finding]
    assert team.query("SELECT count(*) FROM tasks") == [(1,)]
    assert [pull["state"] for pull in forge.pulls()] == ["merged"]


@on_platforms
@slow
async def test_only_an_admin_lets_a_fork_run_by_button_reaction_or_reply(
    shop_on_github, team, chat
):
    forge = shop_on_github.forge
    for name in "abcd":
        forge.open_fork_pull(name, {name: "1"})
    team.configure(top=TOP, forge=forge.settings, checks={"test": "true"})
    await team.start()
    await chat.command(chat.ben, "refresh")
    await team.hears("4 open pull requests")
    parked = []
    for number in range(1, 5):
        await chat.command(chat.ben, f"check #{number}")
        parked.append(await team.hears(f"P{number} · parked"))
    await team.quiet()
    await chat.react(chat.ben, parked[0], "✅")
    await team.hears("Only admins")
    await chat.reply(chat.ana, parked[0], "approve once I have read it")
    await chat.click(chat.ana, parked[1], "Approve")
    await chat.reply(chat.ana, parked[2], "Approve!")
    await chat.reply(chat.ana, parked[0], "decline: it mines coins")
    await team.hears("P1 · declined", "Declined by Ana: it mines coins")
    await eventually(lambda: len(team.said("Check · ", "green")) == 2)
    await team.stop()
    await chat.react(chat.ana, parked[3], "✅")
    await team.start()
    await team.hears("Check · pr4/d", "green")
    assert not team.said("Check · pr1/a")
    await chat.command(chat.ben, "status")
    await team.hears(f"{chat.name.capitalize()}: connected", "Forge of shop: answered")
