import time
from dataclasses import replace

import pytest
from aiohttp import web

from handlers.cards.card import NOT_REAL, REAL, Attachment, Card, sentence
from handlers.delivery.surface import Address, Busy, Impossible, Refused
from tests.fakes.slack_server import POST_BURST, rate_limited

HELLO = sentence("hello")
WITH_FILE = Card("Patch", attachment=Attachment("fix.diff", "+é\n"))


@pytest.fixture
def privately(slack):
    """Where to answer a command that Ana typed."""

    def address(channel=slack.channel):
        token = slack.server.new_response_url(channel, slack.ana)
        return Address("slack", channel, user=slack.ana, token=token)

    return address


async def test_an_edited_message_can_still_be_found(slack, surface, channel):
    message = await surface.post(channel, HELLO, "key <1>")
    await surface.edit(channel, message, sentence("changed"), "key <1>")
    assert [(seen.id, seen.text, seen.edits) for seen in slack.seen] == [(message, "changed", 1)]
    assert await surface.find(channel, "key <1>", time.time()) == message
    assert await surface.find(channel, "key <2>", 0) is None
    assert await surface.find(channel, "key <1>", time.time() + 8 * 3600) == message


@pytest.mark.parametrize("place", ["channel", "thread", "direct"])
async def test_a_post_whose_reply_was_lost_is_found_not_resent(
    slack, surface, new_surface, channel, finding, place
):
    to = {
        "channel": channel,
        "thread": replace(channel, thread=finding.id),
        "direct": Address("slack", user=slack.ana),
    }[place]
    slack.server.methods.page_size = 1
    slack.drop_next_post_reply()
    with pytest.raises(ConnectionError):
        await surface.post(to, HELLO, "lost")
    await surface.post(to, sentence("later"), "later")
    [arrived] = [seen for seen in slack.seen if seen.text == "hello"]
    assert await new_surface().find(to, "lost", time.time()) == arrived.id


async def test_unreadable_history_is_not_an_absent_message(slack, surface, channel):
    slack.workspace.scopes.remove("channels:history")
    with pytest.raises(Refused, match="Add the scope channels:history"):
        await surface.find(channel, "key", 0)


async def test_a_rate_limit_is_reported_not_waited_out(slack, surface, channel):
    slack.rate_limit_next_post(7)
    with pytest.raises(Busy) as raised:
        await surface.post(channel, HELLO, "key")
    assert (raised.value.retry_after, slack.seen, slack.post_times) == (7, [], [])


async def test_a_flood_is_rate_limited(slack, surface, channel):
    with pytest.raises(Busy):
        for number in range(POST_BURST * 3):
            await surface.post(channel, HELLO, str(number))
    assert len(slack.post_times) >= POST_BURST


@pytest.mark.parametrize(
    "answer",
    [
        {"status": 502, "text": "<h1>Bad gateway</h1>", "content_type": "text/html"},
        {"status": 503, "text": "upstream failed"},
        {"text": "cut off {", "content_type": "application/json"},
        {"text": '{"ok": false, "error": "fatal_error"}', "content_type": "application/json"},
    ],
)
async def test_a_server_failure_leaves_the_outcome_unknown(slack, surface, channel, answer):
    slack.server.next_answers["chat.postMessage"] = web.Response(**answer)
    with pytest.raises(ConnectionError):
        await surface.post(channel, HELLO, "key")
    assert slack.server.calls == ["chat.postMessage"]


async def test_a_channel_without_the_bot_names_the_fix(slack, surface):
    with pytest.raises(Refused, match=f"/invite @Landdesk in channel {slack.unjoined_channel}"):
        await surface.post(Address("slack", slack.unjoined_channel), HELLO, "key")


async def test_whoever_asked_is_told_when_the_bot_cannot_post_there(slack, show, privately):
    seen = await show(HELLO, replace(privately(slack.unjoined_channel), user=""))
    assert seen.only_for == slack.ana
    assert "/invite @Landdesk" in seen.text and "hello" in seen.text


async def test_a_deleted_message_cannot_be_edited(slack, surface, channel, finding):
    await slack.delete(finding)
    with pytest.raises(Impossible):
        await surface.edit(channel, finding.id, HELLO, "key")


async def test_private_answers_use_the_response_url_until_it_is_spent(slack, surface, privately):
    to = privately()
    assert [await surface.post(to, HELLO, "key") for _ in range(6)] == [""] * 6
    assert slack.server.calls == ["response_url"] * 6 + ["chat.postEphemeral"]
    assert [(s.channel, s.only_for) for s in slack.seen] == [(slack.channel, slack.ana)] * 6


async def test_a_rate_limited_response_url_is_busy(slack, surface, privately):
    slack.server.next_answers["response_url"] = rate_limited(2)
    with pytest.raises(Busy) as raised:
        await surface.post(privately(), HELLO, "key")
    assert (raised.value.retry_after, slack.seen) == (2, [])


async def test_a_private_answer_falls_back_to_an_editable_direct_message(slack, surface):
    to = Address("slack", slack.unjoined_channel, user=slack.ana)
    await surface.edit(to, await surface.post(to, HELLO, "key"), sentence("changed"), "key")
    assert [(s.channel[0], s.only_for, s.text) for s in slack.seen] == [("D", slack.ana, "changed")]


async def test_a_command_in_a_conversation_between_people_is_answered(slack, show, privately):
    seen = await show(HELLO, privately("D0ANABEN"))
    assert (seen.channel, seen.only_for) == ("D0ANABEN", slack.ana)


async def test_a_private_answer_enters_a_thread_only_once_it_has_replies(slack, show, finding):
    to = Address("slack", slack.channel, finding.id, slack.ana)
    assert (await show(HELLO, to)).thread == ""
    await slack.reply(slack.ana, finding, "why?")
    assert (await show(HELLO, to)).thread == finding.id


async def test_a_private_file_goes_by_direct_message(slack, show, privately):
    await show(WITH_FILE, privately())
    answer, pointer = slack.seen
    assert (answer.channel[0], answer.files) == ("D", {"fix.diff": "+é\n"})
    assert (pointer.channel, pointer.files) == (slack.channel, {})
    assert answer.only_for == pointer.only_for == slack.ana
    assert "direct messages" in pointer.text


@pytest.mark.parametrize("in_thread", [False, True])
async def test_complete_resumes_and_repeats(
    slack, surface, new_surface, channel, finding, in_thread
):
    to = replace(channel, thread=finding.id if in_thread else "")
    card = replace(WITH_FILE, invites_verdict=True)
    message = await surface.post(to, card, "key")
    slack.server.next_answers["reactions.add"] = rate_limited(1)
    with pytest.raises(Busy):
        await surface.complete(to, message, card)
    await surface.complete(to, message, card)
    await new_surface().complete(to, message, card)
    seen = slack.seen[-1]
    assert (seen.files, seen.offered) == ({"fix.diff": "+é\n"}, {REAL, NOT_REAL})
    assert slack.server.calls.count("files.completeUploadExternal") == 1


async def test_an_empty_file_is_still_attached(show):
    seen = await show(Card("Patch", attachment=Attachment("empty.diff", "")))
    assert seen.files == {"empty.diff": "\n"}
