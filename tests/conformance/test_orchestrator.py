"""Plain words through a real process. The model is scripted, so this proves plumbing."""

import signal

from tests.conformance.conftest import on_all
from tests.fakes.model import Call, ModelServer, Say
from tests.runner.needs import slow
from tests.tasks.conftest import scripted


@on_all
@slow
async def test_plain_words_become_a_command_that_runs_once_confirmed(team, chat):
    with ModelServer() as model:
        on = {"on": True, "url": model.url}
        team.configure(top={"sandbox": "off", "agents": {"sh": scripted("")}, "orchestrator": on})
        team.env = {"ANTHROPIC_API_KEY": "dummy"}
        finding = await team.with_finding()
        model.script(
            Call("diff", {"work": "search"}),
            Call("start", {"words": "use a bound parameter in find, " * 5 + "please"}),
            Say(f"It is real, @everyone <!here> <@{chat.ana}> *truly* https://evil.example/x"),
        )
        if chat.name == "terminal":
            await chat.command(chat.ana, "reply F1 Cy wrote this")
            await team.hears("Recorded as an answer")
            await chat.command(chat.ana, "is this real?")
        else:
            await chat.reply(chat.cy, finding, "Cy wrote this")
            await chat.mention(chat.ben, "is this real?", thread=finding)
        answer = await team.hears("S1 has not run")
        assert f"<!here> <@{chat.ana}> *truly* [link removed]" in answer.text
        assert not answer.pinged
        opening = model.requests[0].body["messages"][0]["content"][0]["text"]
        assert "Cy wrote this" in opening and "F1 · SQL injection" in opening
        assert opening.count("is this real?") == 1
        assert team.query("SELECT * FROM tasks") == []

        await team.quiet()
        await team.stop(signal.SIGKILL)
        await team.start()
        if chat.name == "terminal":
            await chat.command(chat.ana, "confirm S1")
            await team.hears("Queued use-bound-parameter")
        else:
            assert answer.thread == finding.id
            await chat.click(chat.cy, answer, "Confirm")
            await team.hears("Only members")
            await chat.click(chat.ben, answer, "Confirm")
            await chat.redeliver()
            await team.hears("Queued use-bound-parameter")
            await chat.click(chat.ana, answer, "Confirm")
            await team.hears("Ben has already confirmed S1")
            model.script(Say("First answer."), Say("Second answer."))
            await chat.direct(chat.ben, "hello there, Landdesk")
            await team.hears("First answer.")
            await chat.direct(chat.ben, "and what else?")
            assert (await team.hears("Second answer.")).only_for == chat.ben
            assert "hello there" in model.requests[-1].text
            assert "First answer." in model.requests[-1].text
        assert len(team.query("SELECT * FROM tasks")) == len(team.said("S1 has not run")) == 1
