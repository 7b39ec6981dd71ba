import asyncio
from dataclasses import replace

import pytest

from handlers.cards.card import Attachment, Button, Card, item, sentence
from handlers.delivery.surface import Address
from tests.fakes.chat import eventually

CALLBACK = ("POST", "/interactions/{interaction_id}/{interaction_token}/callback")


def privately(inbound):
    return Address("discord", inbound.channel, inbound.thread, inbound.user, inbound.token)


@pytest.mark.parametrize("words", ["", "show csv-export"])
async def test_land_passes_its_words_and_is_deferred_ephemerally(chat, bot, words):
    interaction = await chat.command(chat.ana, words)
    inbound = await bot.next()
    assert (inbound.kind, inbound.text, inbound.options) == ("command", words, {})
    assert await eventually(lambda: interaction.acknowledgement) == {
        "type": 5,
        "data": {"flags": 64},
    }


async def test_native_commands_pass_arguments_by_their_declared_names(chat, bot):
    await chat.slash(chat.ana, "verdict", id="F1", verdict="real", why_not="it’s so")
    inbound = await bot.next()
    assert inbound.text == "verdict"
    assert inbound.options == {"id": "F1", "verdict": "real", "Why_Not": "it’s so"}
    await chat.slash(chat.ana, "desk", all=True)
    assert (await bot.next()).options == {"all": True}


async def test_commands_know_threads_and_direct_messages(chat, bot):
    finding = await bot.show(Card("F1", invites_verdict=True))
    await chat.command(chat.ana, "", finding.id)
    inbound = await bot.next()
    assert (inbound.channel, inbound.thread, inbound.direct) == (chat.channel, finding.id, False)
    await chat.command(chat.ana, "", chat.world.direct_channel(chat.ana).id)
    assert (await bot.next()).direct


async def test_a_command_that_was_not_stored_is_not_acknowledged(chat, bot):
    async def fail_first(inbound):
        if inbound.text == "first":
            raise OSError("disk full")

    bot.on_receive = fail_first
    lost = await chat.command(chat.ana, "first")
    stored = await chat.command(chat.ana, "second")
    await eventually(lambda: stored.acknowledgement)
    assert lost.acknowledgement is None


async def test_an_early_answer_waits_for_the_deferral(chat, bot):
    answers = []

    async def answer_at_once(inbound):
        answers.append(asyncio.create_task(bot.show(sentence("Done."), privately(inbound))))
        await bot.surface.identify(chat.ben, [chat.group])
        assert CALLBACK not in chat.api.requests

    bot.on_receive = answer_at_once
    await chat.command(chat.ana, "desk")
    await bot.next()
    seen = await answers[0]
    assert (seen.text, seen.channel, seen.only_for) == ("Done.", chat.channel, chat.ana)


async def test_a_private_answer_carries_its_file_across_a_restart(chat, bot):
    interaction = await chat.command(chat.ana, "diff x")
    to = privately(await bot.next())
    await eventually(lambda: interaction.acknowledgement)
    await bot.restart()
    assert await bot.surface.post(to, Card(attachment=Attachment("x.patch", "+1\n")), "k") == ""
    (seen,) = chat.seen
    assert (seen.channel, seen.only_for) == (chat.channel, chat.ana)
    assert seen.files == {"x.patch": "+1\n"}


async def test_the_first_answer_replaces_the_thinking_and_the_second_follows_it(chat, bot):
    interaction = await chat.command(chat.ana, "judge")
    to = privately(await bot.next())
    first = await bot.show(sentence("Reading."), to)
    second = await bot.show(Card("Read.", attachment=Attachment("a.txt", "a")), to)
    assert (first.id, first.text) == (interaction.original.id, "Reading.")
    assert (second.text, second.only_for, second.files) == ("Read.", chat.ana, {"a.txt": "a"})


async def test_an_expired_token_falls_back_to_a_direct_message(chat, bot):
    interaction = await chat.command(chat.ana, "judge")
    to = privately(await bot.next())
    await eventually(lambda: interaction.acknowledgement)
    interaction.expired = True
    message = await bot.surface.post(to, sentence("Late."), "k")
    assert await bot.surface.find(to, "k", 0) == message
    await bot.surface.edit(to, message, sentence("Later."), "k")
    (seen,) = chat.seen
    assert (seen.text, seen.channel) == ("Later.", chat.world.direct_channel(chat.ana).id)


async def test_an_ephemeral_answer_is_found_after_a_dropped_reply(chat, bot):
    await chat.command(chat.ana, "desk")
    to = privately(await bot.next())
    assert await bot.surface.find(to, "k", 0) is None
    chat.drop_next_post_reply()
    with pytest.raises(Exception, match=r"(?i)disconnected|reset"):
        await bot.surface.post(to, sentence("Desk"), "k")
    assert await bot.surface.find(to, "k", 0) == ""


async def test_a_public_answer_ends_the_thinking(chat, bot):
    interaction = await chat.command(chat.ana, "desk")
    seen = await bot.show(sentence("Desk"), replace(privately(await bot.next()), user=""))
    assert seen.only_for == ""
    assert interaction.original.id not in chat.world.messages


async def test_buttons_work_after_a_restart(chat, bot):
    rows = tuple(item(name, buttons=(Button("Real", f"verdict {name} real"),)) for name in "AB")
    desk = await bot.show(Card("Desk", rows, (Button("Again", "verdict B real"),)))
    await bot.restart()
    await chat.click(chat.ben, desk, "Real", occurrence=1)
    inbound = await bot.next()
    assert (inbound.kind, inbound.text, inbound.message) == ("button", "verdict B real", desk.id)
    assert (await bot.show(sentence("Noted."), privately(inbound))).only_for == chat.ben
    await bot.show(sentence("Ben decided."), replace(privately(inbound), user=""))
    assert desk in chat.seen
    assert desk.edits == 0


async def test_a_button_on_an_ephemeral_answer_names_no_message(chat, bot):
    await chat.command(chat.ana, "desk")
    answer = await bot.show(
        Card("Desk", buttons=(Button("All", "desk --all"),)), privately(await bot.next())
    )
    await chat.click(chat.ana, answer, "All")
    inbound = await bot.next()
    assert (inbound.text, inbound.message) == ("desk --all", "")
