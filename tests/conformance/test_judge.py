"""The judge through a real process. The model and the agent are scripted: plumbing only."""

from tests.conformance.conftest import on
from tests.fakes.chat import eventually
from tests.fakes.judge import scripted_judge
from tests.fakes.model import ModelServer
from tests.judging.conftest import FLAGS, TRAVERSAL
from tests.runner.needs import slow
from tests.tasks.conftest import scripted

AGENT = scripted("echo \"! grep -Hn 'open(ROOT' *.py\" > check.sh; echo 'CHECK: sh check.sh'")


@on("discord+slack")
@slow
async def test_two_reactions_on_discord_become_a_check_that_slack_approves(team, repo):
    discord, slack = team.chats
    with ModelServer() as model:
        model.always = scripted_judge(FLAGS)
        team.env = {"ANTHROPIC_API_KEY": "dummy"}
        judge = {"on": True, "url": model.url}
        team.configure(top={"sandbox": "off", "agents": {"sh": AGENT}, "judge": judge})
        await team.start()
        await eventually(lambda: team.query("SELECT 1 FROM marks WHERE key LIKE '%backlog%'"))
        for name in ("one", "two"):
            repo.branch(name, {f"{name}.py": TRAVERSAL}, ago=0)
            finding = await team.hears(f"path traversal · {name}", "90% likely")
            await discord.react(discord.ben, finding, "✅")
        proposal = await team.hears(
            "Add a check for path traversal", "one.py:2", "two.py:2", chat=slack
        )
        assert not team.query("SELECT 1 FROM tasks")
        model.always = scripted_judge({})
        await slack.click(slack.ana, proposal, "Approve")
        finished = await team.hears(
            "Finished", "fails on F1 and F2 and passes on the base", chat=slack
        )
    assert finished.pinged == {slack.ana}
    assert len(team.said("Add a check for path traversal", "P1 · approved")) == 1
    assert team.query("SELECT count(*) FROM proposals") == [(1,)]
