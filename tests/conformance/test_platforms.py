"""What Slack and Discord must do beyond that: reactions, roles, privacy and lost events."""

import signal
from itertools import pairwise

from tests.conformance.conftest import on, on_platforms
from tests.fakes.chat import eventually
from tests.repos import INJECTION, Repo, numbered


def kinds(landdesk):
    return [event["kind"] for event in landdesk.findings("--all")[0]["history"]][1:]


@on_platforms
async def test_removing_a_reaction_withdraws_only_its_own_verdict(team, chat, landdesk):
    finding = await team.with_finding()
    assert finding.offered == {"✅", "❌"}
    await chat.react(chat.robot, finding, "❌")
    await chat.react(chat.ana, finding, "✅")
    await team.shows(finding, "Real · Ana")
    await chat.react(chat.ben, finding, "❌")
    await team.shows(finding, "Not real · Ben")
    await team.restart()
    await chat.unreact(chat.ben, finding, "❌")
    await team.shows(finding, "Withdrawn: not real · Ben")
    assert "Real · Ana" in finding.text
    assert kinds(landdesk) == ["real", "not-real", "withdrawn"]


@on_platforms
async def test_what_was_said_while_it_was_down_is_picked_up(team, chat, landdesk):
    finding = await team.with_finding()
    await chat.react(chat.ana, finding, "✅")
    await team.shows(finding, "Real · Ana")
    await team.stop(signal.SIGKILL)
    await chat.unreact(chat.ana, finding, "✅")
    await chat.reply(chat.ben, finding, "real quick, why?")
    await chat.react(chat.ben, finding, "❌")
    await team.start()
    await team.shows(finding, "Not real · Ben")
    await team.shows(finding, "Ben answered: real quick, why?")
    await team.quiet()
    await team.restart()
    await team.after_a_pass()
    (first,) = (found for found in landdesk.findings("--all") if found["id"] == "F1")
    said = [event["kind"] for event in first["history"]][1:]
    assert sorted(said) == ["answer", "not-real", "real", "withdrawn"]
    assert len(team.said("Recorded as an answer")) == 1


@on_platforms
async def test_redelivery_and_a_lost_reply_repeat_nothing(team, chat, landdesk):
    chat.drop_next_post_reply()
    finding = await team.with_finding()
    assert finding.offered == {"✅", "❌"}
    await chat.reply(chat.ana, finding, "real.")
    await chat.redeliver()
    await team.after_a_pass()
    assert team.said("F1 · SQL injection") == [finding]
    assert len(team.said("F1 is real")) == 1


@on_platforms
async def test_somebody_without_the_role_is_told_privately_whom_to_ask(team, chat, landdesk):
    finding = await team.with_finding()
    await chat.reply(chat.cy, finding, "interesting")
    await chat.reply(chat.cy, finding, "not real")
    await chat.react(chat.cy, finding, "❌")
    await chat.click(chat.cy, finding, "Not real")
    await chat.direct(chat.cy, "desk")
    await chat.mention(chat.cy, "desk", channel=chat.other_channel)
    await eventually(lambda: len(team.said("Only members")) == 5)
    assert all(seen.only_for == chat.cy and "Ana" in seen.text for seen in team.said("Only mem"))
    assert not team.said("Desk")
    await chat.mention(chat.cy, "desk")
    assert (await team.hears("Desk · shop")).only_for == ""
    assert kinds(landdesk) == []


@on_platforms
async def test_a_public_channel_sees_no_security_finding_or_unpushed_work(team, chat, tmp_path):
    team.make_injection()
    team.repo = team.repo.clone(tmp_path / "clone")
    team.repo.branch("private-a", {"cart.py": numbered(l1="a")})
    team.repo.branch("private-b", {"cart.py": numbered(l1="b")})
    team.configure(public=True, **{f"{chat.name}_members_channel": chat.other_channel})
    await team.start()
    await team.hears("F1 · SQL injection")
    await team.hears("private-a and private-b collide")
    for asked, answer in {
        "desk": "needs a member's review",
        "show F1": "There is no finding F1",
        "diff private-a": "There is no work called",
        "findings --all": "0 findings",
    }.items():
        await chat.mention(chat.cy, asked)
        await team.hears(answer)
    await chat.mention(chat.ana, "show search")
    assert (await team.hears("no answer to F1")).only_for == chat.ana
    in_public = [s.text for s in chat.seen if s.channel != chat.other_channel and not s.only_for]
    assert len(in_public) == 4
    assert not any("SQL" in text or "private-b" in text for text in in_public)


@on_platforms
async def test_only_the_owner_is_pinged_and_posts_are_paced(team, chat, repo):
    team.env["FAKE_PACE"] = "0.3"
    team.configure(people={"ben": {chat.name: chat.ben, "emails": ["ben@example.com"]}})
    team.make_conflict()
    shout = f"# @everyone <!channel> <@{chat.ana}>"
    repo.branch("@everyone", {"db.py": INJECTION.replace("\n", f"  {shout}\n")}, author="<!here>x")
    await team.start()
    warning = await team.hears("collide in cart.py")
    await team.hears("F1 · SQL injection", shout)
    await team.after_a_pass()
    assert [(seen, seen.pinged) for seen in chat.seen if seen.pinged] == [(warning, {chat.ben})]
    assert all(later - earlier >= 0.3 for earlier, later in pairwise(chat.post_times))


@on_platforms
async def test_a_broken_project_stops_no_other_and_a_member_has_one_desk(team, chat, tmp_path):
    blog = Repo.create(tmp_path / "blog")
    blog.branch("post", {"post.md": "Hello\n"})
    channel = {f"{chat.name}_channel": chat.other_channel}
    lost = {"repo": str(tmp_path / "lost")} | channel
    team.configure(others={"lost": lost, "blog": {"repo": str(blog.path)} | channel})
    await team.with_finding()
    problem = await team.hears("lost needs attention", "is not a folder")
    await chat.direct(chat.ben, "desk")
    desk = await team.hears("blog:post", "shop:search", "Could not look at lost")
    assert desk.only_for == chat.ben
    if chat.name == "slack":
        await chat.open_home(chat.ben)
        home = await eventually(lambda: chat.homes.get(chat.ben))
        assert "blog:post" in home.text
    Repo.create(tmp_path / "lost")
    assert await team.hears("Cleared · lost") is problem


@on("slack+discord")
async def test_a_verdict_on_one_platform_shows_on_the_other(team):
    slack, discord = team.chats
    finding = await team.with_finding()
    await slack.react(slack.ben, finding, "❌")
    await team.hears("F1 · SQL injection", "Not real · Ben, in Slack", chat=discord)
    await discord.slash(discord.ana, "verdict", id="F1", verdict="real", why="it is")
    await team.shows(finding, "Real · Ana, in Discord: it is")


@on("slack+discord")
async def test_a_rejected_token_stops_only_its_platform(team):
    team.env["DISCORD_BOT_TOKEN"] = "wrong-token"
    team.make_injection()
    team.process = await team.spawn()
    await team.hears("F1 · SQL injection")
    await eventually(lambda: "Discord is off" in team.log.read_text())
    await team.chat.command(team.chat.ana, "desk")
    await team.hears("Desk · shop")
    await team.stop()
    team.env["SLACK_BOT_TOKEN"] = "xoxb-wrong"
    assert await (await team.spawn()).wait() == 1
    assert "wrong" not in team.log.read_text()
