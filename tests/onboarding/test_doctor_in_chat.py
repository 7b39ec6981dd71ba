import pytest

from tests.fakes import slack_server
from tests.fakes.chat import eventually
from tests.fakes.discord_directory import ATTACH_FILES
from tests.runner.needs import slow

pytestmark = [slow, pytest.mark.timeout(240)]


def failures(parts):
    return {n: f"{p['detail']} {p['fix']}" for n, p in parts.items() if p["status"] == "failed"}


@pytest.mark.parametrize("surface", ["slack", "discord"])
async def test_beside_a_running_bot_it_opens_no_socket_and_posts_nothing(lead, monkeypatch):
    chat, name = lead.chat, lead.chat.name
    await lead.sets_up("--members", "reviewers")
    await lead.starts_the_bot()
    opened = []
    monkeypatch.setattr(
        "aiohttp.web.WebSocketResponse.prepare", lambda *given: opened.append(given)
    )
    parts = await lead.doctor()
    assert (failures(parts), opened, len(chat.seen)) == ({}, [], 1)
    assert "A bot is running" in parts["journal"]["detail"]
    assert "#shop" in parts[f"shop {name}"]["detail"]
    assert "reviewers may give verdicts" in parts[f"shop {name} people"]["detail"]
    await chat.command(chat.ana, "queue")
    await eventually(lambda: len(chat.seen) > 1)


@pytest.mark.parametrize("surface", ["slack"])
async def test_what_can_be_wrong_in_slack(lead, monkeypatch):
    chat = lead.chat
    await lead.sets_up("--members", "Cy")
    chat.workspace.scopes.remove("files:write")
    del chat.people[chat.cy]
    found = failures(await lead.doctor({"SLACK_APP_TOKEN": "xapp-revoked"}))
    assert list(found) == ["SLACK_APP_TOKEN", "slack scopes", "shop slack people"]
    assert "connections:write" in found["SLACK_APP_TOKEN"]
    assert "lacks files:write" in found["slack scopes"]
    assert chat.cy in found["shop slack people"]

    chat.keep_out()
    monkeypatch.setattr(slack_server, "APP_TOKEN", another := "xap" + "p-1-A2-fake")
    found = failures(await lead.doctor({"SLACK_APP_TOKEN": another}))
    assert "/invite @landdesk" in found["shop slack"]
    assert "another app's" in found["SLACK_APP_TOKEN"]

    await chat.stop()
    parts = await lead.doctor()
    assert (failures(parts), parts["SLACK_BOT_TOKEN"]["status"]) == ({}, "unknown")


@pytest.mark.parametrize("surface", ["discord"])
async def test_what_can_be_wrong_in_discord(lead):
    chat = lead.chat
    await lead.sets_up()
    chat.gateway.allows_message_content = False
    chat.api.denied, chat.api.interactions_url = ATTACH_FILES, "https://example.com"
    found = failures(await lead.doctor())
    assert list(found) == ["discord intents", "discord commands", "shop discord"]
    assert "lacks Attach Files" in found["shop discord"]

    chat.keep_out()
    assert "Invite it" in failures(await lead.doctor())["shop discord"]
    found = failures(await lead.doctor({"DISCORD_BOT_TOKEN": "revoked"}))
    assert list(found) == ["DISCORD_BOT_TOKEN"]
