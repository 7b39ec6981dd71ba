import asyncio
import sys

from bot.agents.builtin.history import CUT_SHORT
from bot.agents.turn import Stumbled, Wrote
from tests.agents.conftest import until
from tests.agents.installed import KEY, needs_agents
from tests.fakes.model import Run, Say, Write


async def test_its_shell_has_neither_the_key_nor_the_virtualenv(bench, model, monkeypatch):
    monkeypatch.setenv("PATH", f"{sys.prefix}/bin", prepend=":")
    # The project's own `bot` package must not be taken for Landdesk's.
    (bench.room.folder / "bot").mkdir()
    (bench.room.folder / "bot/__init__.py").write_text("raise SystemExit(9)")
    steps = [Run("env"), *(Write("../outside", text) for text in "xxy"), Write("inside", "x")]
    steps += [Run(f"false {'long ' * 50}{end}") for end in "xxy"]

    taken = await bench.use("builtin").turn(*steps, Say("Done."))

    assert taken.ending.kind == "finished"
    assert taken.of(Wrote) == [Wrote("inside")]
    stumbles = [stumble.text for stumble in taken.of(Stumbled)]
    assert [stumbles.index(text) for text in stumbles] == [0, 0, 2, 3, 3, 5]
    assert stumbles[0].startswith("Writing ../outside [") and len(stumbles[-1]) == 200
    shown = model.requests[1].text
    assert "PATH=" in shown and KEY not in shown and "PYTHONPATH" not in shown
    assert sys.prefix == sys.base_prefix or sys.prefix not in shown
    assert model.requests[2].body["messages"][-1]["content"][0]["is_error"]
    assert all(request.body["cache_control"] == {"type": "ephemeral"} for request in model.requests)


async def test_it_goes_on_from_a_killed_call_and_summarises_when_long(bench, model):
    needs_agents()  # Only to keep the plain run short.
    bench.use("builtin").set_env(LANDDESK_CONTEXT_TOKENS="5000")
    killed = asyncio.create_task(bench.turn(Run(":>up; sleep 80"), prompt="The word is quince."))
    await until((bench.room.folder / "up").exists)
    killed.cancel()
    await asyncio.wait([killed])

    taken = await bench.turn(Say("I was sleeping."), Say("Done."), prompt="Go on.")

    assert taken.ending.text == "Done."
    _, for_notes, after = model.requests
    assert CUT_SHORT in for_notes.text and for_notes.body["tool_choice"] == {"type": "none"}
    assert len(after.body["messages"]) == 1 and "sleep 80" not in after.text
    assert all(words in after.text for words in ("quince", "Go on.", "I was sleeping."))
