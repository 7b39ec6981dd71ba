import asyncio
import os
import sys
from pathlib import Path

import pytest

from handlers.delivery.surface import Impossible, Refused
from tests.fakes.chat import eventually
from tests.slack.conftest import Recorder

BOT_PROCESS = """
import asyncio, os
from handlers.slack.surface import SlackSurface

class Printer:
    async def receive(self, inbound): print(inbound.text, flush=True)
    def lost(self): pass
    def connected(self, surface): print("connected", flush=True)

settings = [os.environ[f"SLACK_{name}"] for name in ("BOT_TOKEN", "APP_TOKEN", "API_URL")]
asyncio.run(SlackSurface(*settings).run(Printer()))
"""


async def test_acknowledges_only_after_the_listener_returns(slack, listener):
    listener.may_return.clear()
    command = asyncio.create_task(slack.command(slack.ana, "desk"))
    await eventually(lambda: listener.received)
    await slack.connection()
    assert len(slack.sockets.unacknowledged) == 1
    listener.may_return.set()
    assert await command


async def test_an_event_that_could_not_be_stored_is_not_acknowledged(slack, listener):
    listener.failure = OSError("disk full")
    slack.sockets.ack_seconds = 0
    await slack.direct(slack.ana, "desk")
    await eventually(lambda: listener.received)

    listener.failure = None
    slack.sockets.ack_seconds = 3
    assert await slack.redeliver()
    assert len(slack.sockets.unacknowledged) == 1
    assert listener.received[0] == listener.received[1]


@pytest.mark.parametrize("trouble", ["go_silent", "drop"])
async def test_a_dead_socket_is_reopened(slack, new_surface, running, trouble):
    async with running(new_surface(silence_limit=0.75)) as listener:
        getattr(slack.sockets, trouble)()
        await slack.connection()
        assert await slack.command(slack.ana, "desk")
        assert len(listener.connections) >= 2


async def test_a_socket_that_cannot_be_reopened_ends_the_run(slack, new_surface, monkeypatch):
    monkeypatch.setattr("handlers.slack.connection._OUTAGE_SECONDS", 0.5)
    run = asyncio.create_task(new_surface(silence_limit=0.25).run(Recorder()))
    await slack.connection()
    await slack.stop()
    with pytest.raises(ConnectionError, match="could not be reopened"):
        await run


async def test_reconnects_when_slack_asks(slack, listener):
    await slack.sockets.ask_to_reconnect()
    await eventually(lambda: listener.connections == ["slack", "slack"])
    assert await slack.command(slack.ana, "desk")


async def test_stops_promptly_on_a_silent_socket(slack, surface, running):
    def client_tasks():
        return [task for task in asyncio.all_tasks() if "SocketMode" in repr(task)]

    async with asyncio.timeout(5), running(surface):
        assert client_tasks()
        slack.go_silent()
    await eventually(lambda: not client_tasks(), 2)


@pytest.mark.parametrize("setting", ["bot_token", "app_token"])
@pytest.mark.parametrize("token", ["wrong", ""])
async def test_a_rejected_token_names_its_variable(new_surface, setting, token):
    with pytest.raises(Impossible, match=f"SLACK_{setting.upper()} must be"):
        await new_surface(**{setting: token}).run(Recorder())


async def test_swapped_tokens_are_rejected_without_being_repeated(slack, new_surface):
    bot, app = slack.env["SLACK_BOT_TOKEN"], slack.env["SLACK_APP_TOKEN"]
    with pytest.raises(Impossible, match="SLACK_BOT_TOKEN") as raised:
        await new_surface(bot_token=app, app_token=bot).run(Recorder())
    assert app not in str(raised.value)


async def test_no_network_is_not_blamed_on_the_tokens(slack, surface):
    await slack.stop()
    with pytest.raises(Refused, match="Cannot connect"):
        await surface.run(Recorder())


async def test_settings_may_be_untidy(slack, new_surface, running):
    surface = new_surface(
        bot_token=slack.env["SLACK_BOT_TOKEN"] + "\n",
        app_token=slack.env["SLACK_APP_TOKEN"] + "\n",
        api_url=slack.env["SLACK_API_URL"].rstrip("/"),
    )
    async with running(surface):
        assert await slack.command(slack.ana, "desk")


async def test_oauth_variables_are_ignored_and_kept(slack, surface, running, monkeypatch):
    monkeypatch.setenv("SLACK_CLIENT_ID", "1.2")
    monkeypatch.setenv("SLACK_CLIENT_SECRET", "unused")
    async with running(surface):
        assert await slack.command(slack.ana, "desk")
    assert os.environ["SLACK_CLIENT_ID"] == "1.2"


async def test_a_killed_process_can_be_replaced(slack):
    for word in ("first", "second"):
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", BOT_PROCESS),
            cwd=Path(__file__).parents[2],
            env=os.environ | slack.env,
            stdout=asyncio.subprocess.PIPE,
        )
        try:
            await slack.connection()
            assert await slack.direct(slack.ana, word)
        finally:
            process.kill()
            output, _ = await process.communicate()
        assert output.decode().split() == ["connected", word]
        assert not await slack.direct(slack.ana, "lost")
