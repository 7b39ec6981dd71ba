import asyncio
import threading
import time

import time_machine

from bot.desk.lookout import Lookout
from bot.errors import BadInput
from tests.fakes.model import Call, Say
from tests.orchestrator.conftest import ANA, BEN, CHANNEL, CY
from tests.repos import Repo


async def suggest(room, tool, arguments, **fields):
    room.model.script(Call(tool, arguments), Say("Shall I?"))
    return await room.say(BEN, "would you see to it?", **fields)


async def test_only_the_right_person_confirms_once_and_in_time(room):
    said = await suggest(room, "start", {"words": "tidy up"})
    assert 'start "tidy up"\nS1 has not run. Say confirm S1 within 30 min.' in said
    assert "Only members" in await room.say(CY, "confirm S1")
    assert "no suggestion S1 here" in await room.say(ANA, "confirm S1", channel="C00OTHER")
    assert room.tasks.named("tidy-up") is None
    assert "Queued tidy-up" in await room.say(ANA, "confirm s1")
    press = room.last
    assert room.tasks.named("tidy-up").asker.id == ANA
    assert "Ana has already confirmed S1" in await room.say(BEN, "confirm S1")

    # As if it had been killed after the command ran, and before the answer was queued.
    room.journal.run("DELETE FROM inbox WHERE key = ?", press.key)
    room.journal.run("DELETE FROM outbox")
    room.open()
    await room.intake.receive(press)
    assert "Queued tidy-up in" in (await room.reply_to(press)).card.text
    assert len(room.tasks.in_states("queued")) == 1

    assert "An admin can say confirm S2" in await suggest(room, "extend", {"task": "today"})
    assert "Only admins" in await room.say(BEN, "confirm S2")
    with time_machine.travel(time.time() + 31 * 60):
        assert "has lapsed" in await room.say(ANA, "confirm S2")
    await suggest(room, "stop", {"task": "tidy-up"}, channel="D0000BEN", direct=True)
    assert "no suggestion S3 here" in await room.say(ANA, "confirm S3")
    assert "is stopped" in await room.say(BEN, "confirm S3")


async def test_an_effort_starts_in_order_and_whole_or_not_at_all(room, tmp_path):
    site = {"repo": str(Repo.create(tmp_path / "site").path), "slack_channel": CHANNEL}
    room.open(others={"site": site})
    await room.say(BEN, "start rename field --project shop")
    steps = [
        {"project": "shop", "words": "rename the field"},
        {"project": "site", "words": "use the new name", "after": "#1", "persona": "terse"},
    ]
    said = await suggest(room, "start_effort", {"name": "New field", "tasks": steps})
    assert "--after #1 --effort new-field --projects site" in said
    assert sum(len(line.buttons) for line in room.letter.card.lines) == 1
    before = room.state()
    assert "terse" in await room.say(BEN, "confirm S1")
    assert room.state() == before
    room.open(others={"site": site}, top={"personas": {"terse": "Be brief."}})
    assert "Effort new-field" in await room.say(BEN, "confirm S1")
    first, second = room.tasks.in_effort("new-field")
    assert (first.name, second.after) == ("rename-field-2", (first.id,))
    assert first.project != second.project


async def test_a_call_that_cannot_be_shown_or_run_goes_back_to_the_model(room):
    forward = [{"project": "shop", "words": "a", "after": "#2"}, {"project": "shop", "words": "b"}]
    for tool, arguments, problem in (
        ("start", {"words": "safe\u202e evil"}, "cannot be shown"),
        ("start", {"words": "x " * 1000}, "1,500 characters"),
        ("start", {"words": "a\" b' c --agent evil"}, "cannot be typed"),
        ("start", {"words": "x", "project": "secret"}, "no project secret"),
        ("start", {"words": "x", "outside": "no"}, "true or false"),
        ("stop", {"task": "ghost"}, "no task ghost"),
        ("start_effort", {"name": "x", "tasks": forward}, "#2 is not an earlier task"),
    ):
        assert "confirm" not in await suggest(room, tool, arguments)
        assert problem in room.told


async def test_confirming_something_slow_holds_up_no_other_command(room, monkeypatch):
    reading, go_on = threading.Event(), threading.Event()

    def slowly(*_):
        reading.set()
        go_on.wait(20)
        raise BadInput("Read at last.")

    await suggest(room, "judge", {"work": "main..main"})
    monkeypatch.setattr(Lookout, "look", slowly)
    monkeypatch.setattr(Lookout, "read_range", slowly)
    press = await room.send(BEN, "confirm S1")
    await asyncio.to_thread(reading.wait, 20)
    assert "has already confirmed" in await room.say(ANA, "confirm S1")
    go_on.set()
    assert "Read at last." in (await room.reply_to(press)).card.text
