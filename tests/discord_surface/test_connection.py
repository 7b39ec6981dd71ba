import asyncio
import os
import sys
from pathlib import Path

import pytest

from handlers.cards.card import sentence
from handlers.delivery.surface import Address, Impossible
from handlers.discord.surface import DiscordSurface
from tests.discord_surface.conftest import Bot
from tests.fakes.chat import eventually

IDLE_BOT = """
import asyncio, os
from unittest.mock import AsyncMock, Mock
from handlers.discord.surface import DiscordSurface
from tests.fakes.discord_seams import point_at

point_at(os.environ["FAKE_DISCORD_URL"])
asyncio.run(DiscordSurface(os.environ["DISCORD_BOT_TOKEN"], []).run(Mock(receive=AsyncMock())))
"""


async def test_a_rejected_token_names_the_fix(chat):
    with pytest.raises(Impossible, match="Reset Token"):
        await DiscordSurface("wrong", []).run(Bot(chat))


async def test_a_token_reset_while_running_names_the_fix(chat):
    running = asyncio.create_task(DiscordSurface(chat.token, []).run(Bot(chat)))
    await chat.connection()
    chat.gateway.token = "another"
    chat.gateway.drop()
    with pytest.raises(Impossible, match="Reset Token"):
        await running


async def test_a_missing_intent_names_the_fix_and_the_surface_can_run_again(chat):
    surface = DiscordSurface(chat.token, [])
    chat.gateway.allows_message_content = False
    with pytest.raises(Impossible, match="Message Content Intent"):
        await surface.run(Bot(chat))
    chat.gateway.allows_message_content = True
    early = asyncio.create_task(surface.post(Address("discord", chat.channel), sentence("hi"), "k"))
    running = asyncio.create_task(surface.run(Bot(chat)))
    assert await early == chat.seen[0].id
    running.cancel()
    await asyncio.wait([running])


async def test_a_silent_socket_is_reopened_and_nothing_is_lost(chat, bot):
    await bot.restart(silence_limit=0.4)
    before = bot.connections
    chat.go_silent()
    await chat.mention(chat.ana, "desk")
    assert (await bot.next()).text == "desk"
    await eventually(lambda: bot.connections > before, 5)


async def test_stopping_does_not_wait_for_a_silent_socket(chat, bot):
    chat.go_silent()
    async with asyncio.timeout(3):
        await bot.restart()
    assert chat.gateway.connected


async def test_a_dropped_socket_is_reported_once(chat, bot):
    chat.gateway.drop()
    await eventually(lambda: bot.connections > 1)
    await chat.mention(chat.ana, "desk")
    await bot.next()
    assert bot.connections == 2


async def test_the_fake_outlives_a_killed_bot(chat):
    root, env = Path(__file__).parents[2], os.environ | chat.env
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", IDLE_BOT, cwd=root, env=env
    )
    try:
        await chat.connection()
    finally:
        process.kill()
        await process.wait()
    await chat.mention(chat.ana, "lost")
    bot = Bot(chat)
    await bot.start()
    await chat.mention(chat.ana, "heard")
    assert (await bot.next()).text == "heard"
    await bot.stop()
