import time
from dataclasses import replace

import pytest

from handlers.cards.card import NOT_REAL, REAL, Button, Card, sentence
from handlers.delivery.surface import Address, Identity, Impossible
from handlers.slack.events import as_typed
from tests.fakes.chat import eventually


async def test_a_command(slack, listener):
    await slack.command(slack.ana, "show fix", slack.other_channel)
    [got] = listener.received
    assert (got.kind, got.user, got.text) == ("command", slack.ana, "show fix")
    assert (got.channel, got.direct, bool(got.token)) == (slack.other_channel, False, True)


async def test_the_same_words_twice_are_two_commands(slack, listener):
    await slack.command(slack.ana, "desk")
    await slack.command(slack.ana, "desk")
    await slack.redeliver()
    first, second, again = (inbound.key for inbound in listener.received)
    assert first != second == again


@pytest.mark.parametrize("how", ["command", "mention", "direct"])
async def test_text_arrives_as_typed(slack, listener, how):
    typed = "mute setup.py a<b && c>d &lt; <@U0BEN> a@example.com https://example.com/?a=1&b=2"
    await getattr(slack, how)(slack.ana, typed)
    assert listener.received[0].text == typed


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("<@U0BEN|ben> <@U0CY>", "@ben @U0CY"),
        ("<#C0SHOP|shop> <!here>", "#shop @here"),
        ("<!subteam^S0REVIEWERS|@reviewers>", "@reviewers"),
        ("<tel:1234567890|123-456-7890>", "123-456-7890"),
        ("<https://example.com/1|the log>", "the log (https://example.com/1)"),
    ],
)
def test_links_and_mentions_are_unwrapped(sent, typed):
    assert as_typed(sent) == typed


async def test_a_mention_has_one_key_however_it_is_found(slack, surface, listener, finding):
    await slack.mention(slack.ben, "not real", thread=finding)
    as_message, as_mention = listener.received
    [caught_up] = (await surface.activity(slack.channel, finding.id)).replies
    assert as_message == as_mention == replace(caught_up, written_at=None)
    assert (caught_up.text, caught_up.thread, caught_up.mentioned) == ("not real", finding.id, True)
    assert caught_up.written_at == pytest.approx(time.time(), abs=30)


async def test_only_a_direct_message_is_direct(slack, listener, finding):
    await slack.direct(slack.ana, "desk")
    await slack.reply(slack.ana, finding, "real")
    assert [(got.direct, got.mentioned, got.thread) for got in listener.received] == [
        (True, False, ""),
        (False, False, finding.id),
    ]


async def test_reactions(slack, listener, finding):
    await slack.react(slack.ana, finding, "✅")
    await slack.unreact(slack.ana, finding, "✅")
    await slack.react(slack.ana, finding, "👀")
    await slack.react(slack.ana, finding, "❌")
    await slack.react(slack.ana, finding, "✅")
    assert [(got.kind, got.text) for got in listener.received] == [
        ("reaction", REAL),
        ("unreaction", REAL),
        ("reaction", NOT_REAL),
        ("reaction", REAL),
    ]
    assert {got.message for got in listener.received} == {finding.id}
    assert len({got.key for got in listener.received}) == 4


async def test_a_reaction_survives_a_failed_look_up(slack, listener, finding):
    slack.workspace.scopes.remove("users:read")
    await slack.react(slack.ana, finding, "✅")
    assert [got.user for got in listener.received] == [slack.ana]


async def test_bots_and_edits_are_acknowledged_and_left_out(
    slack, surface, channel, listener, finding
):
    await surface.edit(channel, finding.id, sentence("changed"), "shown")
    await slack.mention(slack.robot, "desk")
    await slack.reply(slack.robot, finding, "real")
    await slack.react(slack.robot, finding, "✅")
    await slack.delete(finding)
    await eventually(lambda: not slack.sockets.unacknowledged)
    assert listener.received == []


async def test_a_button_types_its_command(slack, listener, finding):
    await slack.click(slack.ben, finding, "Real")
    [got] = listener.received
    assert (got.kind, got.user, got.text) == ("button", slack.ben, "verdict F1 real")
    assert (got.channel, got.message, got.thread) == (slack.channel, finding.id, "")
    assert got.token and not got.direct


async def test_a_button_on_a_private_answer_names_no_message(slack, listener, finding, show):
    await slack.reply(slack.ana, finding, "why?")
    to = Address("slack", slack.channel, finding.id, slack.ana)
    await slack.click(slack.ana, await show(Card(buttons=(Button("Desk", "desk"),)), to), "Desk")
    assert (listener.received[-1].message, listener.received[-1].thread) == ("", finding.id)


async def test_app_home_is_asked_for_on_opening_and_after_a_press(slack, surface, listener):
    await slack.open_home(slack.ana)
    home = Address("slack", user=slack.ana, home=True)
    assert await surface.post(home, Card("Desk", buttons=(Button("All", "desk --all"),)), "k") == ""
    await slack.click(slack.ana, slack.homes[slack.ana], "All")
    assert [(got.kind, got.text, got.direct) for got in listener.received] == [
        ("home", "", True),
        ("button", "desk --all", True),
        ("home", "", True),
    ]
    assert (slack.homes[slack.ana].text, slack.seen) == ("Desk", [])


async def test_activity_finds_what_people_did_while_the_bot_was_down(slack, surface, finding):
    slack.server.methods.page_size = 2
    for user, emoji in (
        (slack.ana, "✅"),
        (slack.ben, "❌"),
        (slack.cy, "👍"),
        (slack.robot, "✅"),
    ):
        await slack.react(user, finding, emoji)
        await slack.reply(user, finding, "a reply")
    activity = await surface.activity(slack.channel, finding.id)
    assert activity.reactions == {(slack.ana, REAL), (slack.ben, NOT_REAL)}
    assert [reply.user for reply in activity.replies] == [slack.ana, slack.ben, slack.cy]


async def test_an_unreadable_thread_is_logged_and_reactions_still_count(
    slack, surface, finding, caplog
):
    await slack.react(slack.ana, finding, "✅")
    slack.workspace.scopes.remove("channels:history")
    assert (await surface.activity(slack.channel, finding.id)).reactions == {(slack.ana, REAL)}
    assert "missing_scope" in caplog.text


@pytest.mark.parametrize("has_replies", [False, True])
async def test_a_deleted_message_has_no_activity(slack, surface, finding, has_replies):
    if has_replies:
        await slack.reply(slack.ana, finding, "real")
    await slack.delete(finding)
    with pytest.raises(Impossible):
        await surface.activity(slack.channel, finding.id)


async def test_identify(slack, surface):
    ids = [slack.group, slack.ana, "S0GONE", "1234567890"]
    assert await surface.identify(slack.ben, ids) == Identity("Ben", False, {slack.group})
    assert await surface.identify(slack.ana, ids) == Identity("Ana")
    assert (await surface.identify(slack.robot, ())).bot


async def test_group_members_are_remembered_only_briefly(slack, surface, monkeypatch):
    await surface.identify(slack.ben, [slack.group])
    slack.workspace.groups[slack.group] = []
    assert (await surface.identify(slack.ben, [slack.group])).groups == {slack.group}
    monkeypatch.setattr("handlers.slack.people.REMEMBER_SECONDS", 0)
    assert not (await surface.identify(slack.ben, [slack.group])).groups
