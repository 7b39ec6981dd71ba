from handlers.cards.card import NOT_REAL, REAL, Card, sentence
from handlers.delivery.surface import Identity, Inbound
from tests.fakes.chat import eventually
from tests.fakes.discord_world import BOT_ROLE

FINDING = Card("F1 SQL injection?", invites_verdict=True)


async def test_a_mention_arrives_as_typed(chat, bot):
    message = await chat.mention(chat.ana, f"ask <@{chat.ben}> about <https://a.example/b>")
    assert await bot.next() == Inbound(
        "discord",
        f"message:{message}",
        "message",
        chat.ana,
        chat.channel,
        "ask @Ben about https://a.example/b",
        message=message,
        mentioned=True,
        mentions_others=True,
    )


async def test_mentioning_the_bots_role_mentions_the_bot(chat, bot):
    await chat.say(chat.ana, f"<@&{BOT_ROLE}>: desk")
    inbound = await bot.next()
    assert (inbound.text, inbound.mentioned) == ("desk", True)


async def test_a_direct_message_is_direct(chat, bot):
    await chat.direct(chat.cy, "desk")
    inbound = await bot.next()
    assert (inbound.user, inbound.text, inbound.direct) == (chat.cy, "desk", True)


async def test_both_kinds_of_reply_name_the_message(chat, bot):
    finding = await bot.show(FINDING)
    for reply in (chat.reply, chat.reply_natively):
        await reply(chat.ben, finding, "not real")
        inbound = await bot.next()
        assert (inbound.channel, inbound.thread) == (chat.channel, finding.id)
        assert not inbound.mentioned


async def test_a_reply_in_a_thread_that_was_archived_at_start(chat, bot):
    finding = await bot.show(FINDING)
    chat.thread_of(finding).archived = True
    await bot.restart()
    await chat.reply(chat.ben, finding, "real")
    inbound = await bot.next()
    assert (inbound.channel, inbound.thread) == (chat.channel, finding.id)


async def test_reactions_keep_their_order_and_each_has_its_own_key(chat, bot):
    finding = await bot.show(FINDING)
    await bot.restart()
    await chat.react(chat.ana, finding, REAL + "\ufe0f")
    await chat.unreact(chat.ana, finding, REAL + "\ufe0f")
    await chat.react(chat.ana, finding, REAL + "\ufe0f")
    await chat.react(chat.ana, finding, NOT_REAL)
    events = [await bot.next() for _ in range(4)]
    assert [(event.kind, event.text) for event in events] == [
        ("reaction", REAL),
        ("unreaction", REAL),
        ("reaction", REAL),
        ("reaction", NOT_REAL),
    ]
    assert {event.message for event in events} == {finding.id}
    assert len({event.key for event in events}) == 4


async def test_a_redelivered_event_has_the_same_key(chat, bot):
    message = await bot.show(sentence("hello"))
    for act in (
        lambda: chat.react(chat.ana, message, REAL),
        lambda: chat.mention(chat.ana, "desk"),
        lambda: chat.command(chat.ana, "desk"),
    ):
        await act()
        await chat.redeliver()
        assert await bot.next() == await bot.next()


async def test_bots_and_other_emoji_are_left_out(chat, bot):
    finding = await bot.show(FINDING)
    await chat.reply(chat.robot, finding, "real")
    await chat.react(chat.robot, finding, REAL)
    await chat.unreact(chat.robot, finding, REAL)
    await chat.react(chat.ana, finding, "🎉")
    await chat.say(chat.ana, "last")
    assert (await bot.next()).text == "last"


async def test_an_event_that_could_not_be_stored_asks_for_catching_up(chat, bot):
    async def fail(_):
        raise OSError("disk full")

    bot.on_receive = fail
    await chat.mention(chat.ana, "desk")
    assert await eventually(lambda: bot.connections == 2)


async def test_identify_reports_the_roles_held_now(chat, bot):
    asked = [chat.group, chat.ana, "S0SLACK"]
    assert await bot.surface.identify(chat.ben, asked) == Identity("Ben", groups={chat.group})
    assert await bot.surface.identify(chat.ana, asked) == Identity("Ana")
    assert (await bot.surface.identify(chat.robot, [])).bot
    del chat.world.roles_of[chat.ben]
    assert await bot.surface.identify(chat.ben, asked) == Identity("Ben")
