import time
from dataclasses import replace

import pytest

from handlers.cards.card import NOT_REAL, REAL, Card, sentence
from handlers.delivery.surface import Address, Busy, Impossible, Refused

FINDING = Card("F1 SQL injection?", invites_verdict=True)
HELLO = sentence("hello")


async def test_a_repeated_post_is_one_message_even_across_a_restart(chat, bot):
    first = await bot.surface.post(bot.here, HELLO, "k")
    await bot.restart()
    assert await bot.surface.post(bot.here, HELLO, "k") == first
    assert len(chat.seen) == len(chat.post_times) == 1


async def test_a_post_is_found_after_its_reply_and_nonce_are_lost(chat, bot):
    since = time.time()
    chat.drop_next_post_reply()
    with pytest.raises(ConnectionError):
        await bot.surface.post(bot.here, HELLO, "k")
    chat.forget_nonces()
    (seen,) = chat.seen
    await bot.surface.edit(bot.here, seen.id, sentence("edited"), "k")
    for _ in range(120):
        await chat.say(chat.robot, "chatter")
    assert await bot.surface.find(bot.here, "k", since) == seen.id
    assert await bot.surface.find(bot.here, "other", since) is None
    assert await bot.surface.find(bot.here, "k", since + 3600) is None
    latest = await bot.show(HELLO, key="latest")
    assert await bot.surface.find(bot.here, "latest", since + 8 * 3600) == latest.id
    assert seen.text == "edited"


async def test_a_key_on_somebody_elses_message_is_not_found(chat, bot):
    seen = await bot.show(HELLO, key="k")
    chat.world.messages[seen.id].author = chat.robot
    assert await bot.surface.find(bot.here, "k", 0) is None


async def test_completing_twice_leaves_one_thread_and_both_reactions(chat, bot):
    seen = await bot.show(FINDING)
    await bot.surface.complete(bot.here, seen.id, FINDING)
    assert seen.offered == {REAL, NOT_REAL}
    assert chat.thread_of(seen).name == FINDING.title


async def test_an_answer_opens_the_thread_it_belongs_in(chat, bot):
    to = replace(bot.here, thread=await chat.mention(chat.ana, "desk"))
    assert await bot.surface.find(to, "k", 0) is None
    seen = await bot.show(HELLO, to, "k")
    assert (seen.channel, seen.thread) == (chat.channel, to.thread)
    assert await bot.surface.find(to, "k", 0) == seen.id


async def test_archived_threads_take_posts_edits_and_reactions(chat, bot):
    finding = await bot.show(FINDING)
    thread, to = chat.thread_of(finding), replace(bot.here, thread=finding.id)
    thread.archived = True
    message = await bot.surface.post(to, HELLO, "k")
    thread.archived = True
    await bot.surface.edit(to, message, FINDING, "k")
    thread.archived = True
    await bot.surface.complete(to, message, FINDING)
    seen = chat.seen[-1]
    assert (seen.thread, seen.text, seen.offered) == (finding.id, FINDING.text, {REAL, NOT_REAL})
    thread.archived = thread.locked = True
    with pytest.raises(Refused, match="unlock"):
        await bot.surface.edit(to, message, HELLO, "k")


async def test_in_direct_messages_a_thread_is_a_reply(chat, bot):
    await chat.direct(chat.ana, "findings")
    asked = await bot.next()
    seen = await bot.show(FINDING, Address("discord", asked.channel, asked.message))
    assert (seen.only_for, seen.thread, seen.offered) == (chat.ana, asked.message, {REAL, NOT_REAL})


async def test_a_private_card_without_a_token_is_a_direct_message(chat, bot):
    to = replace(bot.here, user=chat.cy, thread=await chat.mention(chat.cy, "mute x"))
    seen = await bot.show(HELLO, to)
    assert (seen.only_for, seen.thread) == (chat.cy, "")
    chat.api.closed_to_direct_messages.add(chat.cy)
    with pytest.raises(Refused, match="Privacy Settings"):
        await bot.show(HELLO, to)


async def test_activity_holds_what_people_left_while_the_bot_was_down(chat, bot):
    older, newer = await bot.show(FINDING), await bot.show(FINDING)
    await bot.stop()
    await chat.react(chat.ana, older, REAL)
    await chat.react(chat.ben, older, NOT_REAL + "\ufe0f")
    await chat.react(chat.robot, older, REAL)
    await chat.react(chat.cy, older, "🎉")
    await chat.reply_natively(chat.ana, older, "first")
    await chat.reply(chat.robot, older, "real")
    await chat.reply(chat.ben, older, "second")
    await chat.reply_natively(chat.cy, newer, "elsewhere")
    await bot.start()
    (elsewhere,) = (await bot.surface.activity(chat.channel, newer.id)).replies
    await chat.reply_natively(chat.cy, older, "live")
    activity = await bot.surface.activity(chat.channel, older.id)
    assert elsewhere.text == "elsewhere"
    assert activity.reactions == {(chat.ana, REAL), (chat.ben, NOT_REAL)}
    assert [reply.text for reply in activity.replies] == ["first", "second", "live"]
    assert {reply.thread for reply in activity.replies} == {older.id}
    assert activity.replies[0].written_at == pytest.approx(time.time(), abs=60)
    assert replace(activity.replies[-1], written_at=None) == await bot.next()


async def test_a_reply_between_two_findings_is_found_whichever_is_read_first(chat, bot):
    older = await bot.show(FINDING)
    await chat.reply_natively(chat.ana, older, "real")
    newer = await bot.show(FINDING)
    assert (await bot.surface.activity(chat.channel, newer.id)).replies == ()
    assert len((await bot.surface.activity(chat.channel, older.id)).replies) == 1


async def test_a_deleted_message_is_impossible(chat, bot):
    seen = await bot.show(HELLO)
    await chat.delete(seen)
    with pytest.raises(Impossible, match="deleted"):
        await bot.surface.edit(bot.here, seen.id, HELLO, "k")
    with pytest.raises(Impossible, match="deleted"):
        await bot.surface.activity(chat.channel, seen.id)
    with pytest.raises(Impossible, match="deleted"):
        await bot.show(HELLO, replace(bot.here, thread=seen.id))


async def test_a_short_rate_limit_is_waited_out_and_a_long_one_is_busy(chat, bot):
    chat.rate_limit_next_post(0.01)
    await bot.show(HELLO)
    chat.rate_limit_next_post(45)
    with pytest.raises(Busy) as busy:
        await bot.show(HELLO)
    assert (busy.value.retry_after, len(chat.seen)) == (45, 1)


async def test_refusals_name_their_fix(chat, bot):
    for status, code, kind, advice in [
        (403, 50001, Refused, "View Channel"),
        (403, 50013, Refused, "Send Messages in Threads"),
        (401, 0, Refused, "Reset Token"),
        (429, 0, Busy, "60 s"),
        (400, 12345, Impossible, "12345"),
    ]:
        chat.api.refuse_next_post(status, code)
        with pytest.raises(kind, match=advice):
            await bot.show(HELLO)
    for channel, kind, advice in [
        ("123", Refused, "discord_channel"),
        ("#general", Impossible, "not a Discord id"),
    ]:
        with pytest.raises(kind, match=advice):
            await bot.show(HELLO, Address("discord", channel))
