import json

from tests.conformance.conftest import on_platforms
from tests.fakes.chat import eventually
from tests.runner.needs import slow
from tests.tasks.conftest import scripted


@on_platforms
@slow
async def test_a_task_that_lands_is_scored(team, chat, repo):
    team.configure(top={"sandbox": "off", "agents": {"sh": scripted("echo hi > new.txt")}})
    await team.start()
    await chat.command(chat.ana, "start greet")
    await team.hears("Finished")
    repo.squash("landdesk/greet")
    await eventually(lambda: team.query("SELECT 1 FROM events WHERE kind = 'landed'"))

    await chat.command(chat.ana, "evals")
    card = await team.hears("Scorecard · shop", "Waits on agent")
    assert "Landed 1 of 1 later reverted 0" in " ".join(card.text.split())
    await eventually(lambda: any("scorecard.png" in seen.images for seen in chat.seen))
    await chat.command(chat.ana, "events")
    files = await eventually(lambda: [seen.files for seen in chat.seen if seen.files])
    kinds = [json.loads(line)["kind"] for line in files[0]["events.jsonl"].splitlines()]
    assert kinds.index("asked") < kinds.index("done") < kinds.index("landed")
