"""The sender against the loopback Slack: order, coalescing, limits and crashes."""

import asyncio
import time
from dataclasses import replace

import pytest

from bot.journal.database import Journal
from handlers.cards.card import sentence
from handlers.delivery.outbox import Outbox
from handlers.delivery.sender import Sender
from handlers.delivery.surface import Address
from handlers.delivery.troubles import Troubles
from tests.fakes.chat import eventually
from tests.slack.conftest import channel, new_surface, slack, surface  # noqa: F401

# ruff: noqa: F811


@pytest.fixture
def outbox(tmp_path):
    return Outbox(Journal(tmp_path / "state"))


@pytest.fixture
def drain(slack, outbox, surface):
    channels = [slack.channel, slack.unjoined_channel]

    async def send(still_busy=()):
        surface.pace = 0
        sending = asyncio.create_task(
            Sender(surface, outbox, channels, lambda _: None, Troubles()).run()
        )
        await eventually(lambda: outbox.busy_lanes("slack", channels) == list(still_busy))
        sending.cancel()

    return send


def texts(slack):
    return [seen.text for seen in slack.seen]


async def test_replies_go_first_and_edits_are_coalesced(slack, outbox, channel, drain):
    outbox.put("notice", channel, sentence("one"))
    outbox.put("answer", channel, sentence("answer"), reply=True)
    await drain()
    for text in ("two", "three", "four"):
        outbox.put("notice", channel, sentence(text))
    outbox.put("answer", channel, sentence("again"), reply=True)
    await drain()
    assert texts(slack) == ["answer", "four"]
    assert slack.seen[1].edits == 1


async def test_a_rate_limit_is_waited_out(slack, outbox, channel, drain):
    slack.rate_limit_next_post(1)
    outbox.put("notice", channel, sentence("one"))
    began = time.monotonic()
    await drain()
    assert texts(slack) == ["one"]
    assert slack.post_times[0] - began >= 1


@pytest.mark.parametrize("arrived", [True, False])
async def test_a_crash_during_a_post_neither_loses_nor_repeats_it(
    slack, outbox, channel, surface, drain, arrived
):
    outbox.put("notice", channel, sentence("one"))
    letter = outbox.next_in("slack", channel.channel, [])
    outbox.save_progress(replace(letter, shown=letter.card, tried_at=time.time()))
    if arrived:
        await surface.post(channel, letter.card, letter.key)
    outbox.put("notice", channel, sentence("two"))
    await drain()
    assert texts(slack) == ["two"]


async def test_a_deleted_message_stays_deleted(slack, outbox, channel, drain):
    outbox.put("notice", channel, sentence("one"))
    await drain()
    await slack.delete(slack.seen[0])
    for text in ("two", "three"):
        outbox.put("notice", channel, sentence(text))
        await drain()
    assert len(slack.post_times) == 1


async def test_a_channel_that_refuses_keeps_its_message_and_holds_up_no_other(
    slack, outbox, channel, drain
):
    outbox.put("stuck", Address("slack", slack.unjoined_channel), sentence("later"))
    outbox.put("notice", channel, sentence("one"))
    outbox.put("unconfigured", Address("slack", slack.other_channel), sentence("never"))
    await drain(still_busy=[slack.unjoined_channel])
    assert texts(slack) == ["one"]
