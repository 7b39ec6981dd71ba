"""The real command, at a real terminal or from flags, against each platform's fake."""

import json
import re
import sqlite3
from contextlib import closing
from urllib.parse import parse_qs, urlsplit

import pytest

from bot.config import tokens
from bot.config.file import load
from handlers.onboarding.apps.slack import MANIFEST
from tests.fakes.chat import eventually
from tests.fakes.discord_directory import INVITED_WITH
from tests.repos import INJECTION
from tests.runner.needs import slow

pytestmark = [slow, pytest.mark.timeout(240)]
on_both = pytest.mark.parametrize("surface", ["slack", "discord"])


@on_both
async def test_from_nothing_to_a_verdict_in_chat(lead, repo):
    chat, screen = lead.chat, lead.screen
    repo.branch("search", {"db.py": INJECTION})
    chat.keep_out()
    if chat.name == "discord":
        chat.gateway.allows_message_content = False
    init = await lead.types("init")

    await screen.answer("Where should the bot talk", chat.name.title())
    await screen.answer("(hidden)", "a-mistaken-secret")
    await screen.sees("rejected")
    for name, token in lead.tokens.items():
        await screen.answer(f"Paste {name}", f' "{token}" ')
    if chat.name == "discord":
        await screen.sees("turn on Message Content Intent")
        chat.gateway.allows_message_content = True
        await screen.answer("Press Enter", "")
    await screen.sees("/invite @landdesk" if chat.name == "slack" else "Invite the bot")
    chat.let_in()
    await screen.answer("Press Enter", "")
    await screen.answer("Channel for shop", "#shopp")
    await screen.sees("Did you mean shop?")
    await screen.answer("Channel for shop", "#Shop")
    await screen.answer("Is it public", "n")
    await screen.answer("Admins", "Robot")
    await screen.sees("There is no person")
    await screen.answer("Admins", "@ana")
    await screen.answer("Members", "reviewers, Cy")
    await screen.answer("Sentry project", "")
    await screen.answer("Watches that tell [dependencies, vulnerabilities, circles]", "circles")
    await screen.answer("Watches that act [none]", "")
    await screen.sees("Next:")
    assert await init.wait() == 0

    link = re.search(r"https://\S+(manifest_json|client_id)\S+", screen.shown)[0]
    query = {name: value for name, (value,) in parse_qs(urlsplit(link).query).items()}
    if chat.name == "slack":
        assert json.loads(query["manifest_json"]) == MANIFEST
    else:
        assert (query["scope"], query["permissions"]) == (
            "bot applications.commands",
            str(INVITED_WITH),
        )
    project, config = lead.project, (lead.state / "config.toml").read_text()
    assert (project.admins, project.members) == ((chat.ana,), (chat.group, chat.cy))
    assert project.channels(chat.name) == {chat.channel: True}
    assert tokens.saved(lead.state) == lead.tokens
    secrets = ("a-mistaken-secret", *lead.tokens.values())
    assert [one for one in secrets if one in screen.shown + config] == []
    (desk,) = chat.seen
    assert desk.channel == chat.channel
    assert "F1 (SQL injection)" in desk.text

    await lead.starts_the_bot()
    await chat.command(chat.ben, "verdict F1 real")

    with closing(sqlite3.connect(lead.state / "journal.db")) as journal:
        await eventually(
            lambda: journal.execute("SELECT 1 FROM inbox WHERE waiting IS NULL").fetchall()
        )
    found = json.loads((await lead.runs("findings", "--all", "--json")).out)["findings"]
    assert [finding["verdict"] for finding in found] == ["real"]


@pytest.mark.parametrize(("surface", "key"), [("slack", "\x03"), ("discord", "\x04")])
async def test_stopping_at_the_last_question_leaves_nothing(lead, key):
    flags = ("--channel", "shop", "--public", "no", "--admins", "ana", "--members", "none")
    init = await lead.types("init", "--chat", lead.chat.name, *flags, "--sentry", "none")
    for name, token in lead.tokens.items():
        await lead.screen.answer(f"Paste {name}", token)
    await lead.screen.answer("Watches that tell", "")
    await lead.screen.answer("Watches that act", key, end="")
    await lead.screen.sees("Nothing was changed.")
    assert await init.wait() == 1
    assert (lead.written(), lead.chat.seen) == ([], [])


@on_both
async def test_a_public_channel_is_shown_no_private_work_and_a_second_run_repeats_nothing(
    lead, repo
):
    repo.branch("unpushed-search", {"db.py": INJECTION})
    await lead.sets_up("--public", "yes", "--members-channel", "team")
    shown = {seen.channel: "unpushed-search" in seen.text for seen in lead.chat.seen}
    assert shown == {lead.chat.channel: False, lead.chat.other_channel: True}

    before = (lead.state / "config.toml").read_text()
    assert (await lead.runs("init")).status == 0
    assert ((lead.state / "config.toml").read_text(), len(lead.chat.seen)) == (before, 2)


@pytest.mark.parametrize("surface", ["slack"])
async def test_with_no_terminal_what_is_missing_is_named(lead):
    given = ["--chat", "slack"]
    assert "set SLACK_BOT_TOKEN" in (await lead.runs("init", *given)).err
    for flag, value in (("--channel", "shop"), ("--public", "no"), ("--admins", "ana")):
        refused = await lead.runs("init", *given, env=lead.tokens)
        assert (refused.status, f"give {flag}" in refused.err, lead.written()) == (2, True, [])
        given += flag, value
    assert (await lead.runs("init", *given, env=lead.tokens)).status == 0
    assert not tokens.token_file(lead.state).exists()


@pytest.mark.parametrize("surface", ["slack"])
async def test_two_people_of_one_name_are_not_guessed_between(lead):
    lead.chat.people[lead.chat.cy] = "Ana Costa"
    flags = ("--chat", "slack", "--channel", "shop", "--public", "no", "--admins", "Ana")
    refused = await lead.runs("init", *flags, env=lead.tokens)
    assert f"Ana Costa (@cy.s) is {lead.chat.cy}" in refused.err
    await lead.sets_up("--admins", "ana costa")
    assert lead.project.admins == (lead.chat.cy,)


@pytest.mark.parametrize("surface", ["discord"])
async def test_where_discord_refuses_a_search_ids_and_roles_still_work(lead):
    lead.chat.api.allows_search = False
    await lead.sets_up("--admins", f"<@{lead.chat.ana}>,reviewers")
    assert lead.project.admins == (lead.chat.ana, lead.chat.group)


@pytest.mark.parametrize("surface", ["slack"])
async def test_a_forge_token_is_pasted_and_enter_never_agrees_to_spend(
    lead, shop_on_github, configure, tmp_path, monkeypatch
):
    forge, screen, ran = shop_on_github.forge, lead.screen, tmp_path / "ran"
    monkeypatch.delenv(forge.token_env)
    (tmp_path / "programs/codex").touch(mode=0o700)
    agent = f'[agents.mine]\nharness = "command"\ncommand = ["touch", "{ran}"]'
    configure(f'sandbox = "off"\n{agent}', f'forge = {{ kind = "github", url = "{forge.url}" }}')
    init = await lead.types("init")
    await screen.answer(f"Paste {forge.token_env}", "stale")
    await screen.sees("401")
    await screen.answer(f"Paste {forge.token_env}", f"export {forge.token_env}={forge.token}")
    await screen.answer("Where should the bot talk", "terminal")
    for question in ("members start: codex? [none]", "Sentry", "that tell [ci,", "that act [none]"):
        await screen.answer(question, "")
    assert await init.wait() == 0
    assert tokens.saved(lead.state) == {forge.token_env: forge.token}
    assert list(load(lead.state / "config.toml").agents) == ["mine"]
    watches = json.loads((await lead.runs("watches", "--json")).out)["watches"]
    assert {watch["mode"] for watch in watches if watch["name"] != "sentry"} == {"tell"}

    for answer in ("", "y"):
        doctor = await lead.types("doctor")
        await screen.answer("Send each agent one line", answer)
        assert (await doctor.wait(), ran.exists()) == (0, bool(answer))


@pytest.mark.parametrize("surface", ["slack"])
async def test_a_stale_token_left_in_the_file_is_pointed_out(lead, state):
    await lead.sets_up()
    tokens.save(state, {"SLACK_BOT_TOKEN": "xoxb-revoked"})
    assert "landdesk init" in (await lead.doctor())["SLACK_BOT_TOKEN"]["fix"]
    again = await lead.runs("init", env=lead.tokens)
    assert "keeps its other SLACK_BOT_TOKEN" in again.out
