import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handlers.cards.card import (
    Attachment,
    Button,
    Card,
    Span,
    code,
    excerpt,
    heading,
    item,
    line,
    sentence,
    strong,
)
from handlers.discord.markup import markdown
from tests.fakes.discord_rules import ApiError, as_read, check_message

PIECES = [*"*_~|`\\[]()<>#-@: \na1.", "```", "**", "<@1>", ":x:", "1. ", "(https://a.example)"]
awkward = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)
spans = st.builds(Span, awkward, st.sampled_from(["plain", "strong", "code", "dim"]))


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.lists(spans, max_size=3))
def test_any_text_reads_as_it_was_written(parts):
    row = item(*parts)
    assert as_read(markdown(row, ()), {}) == "• " + row.text


async def test_outside_text_neither_pings_nor_becomes_markup(chat, bot):
    text = (
        f"@everyone <@{chat.ana}> <@&{chat.group}> **b** __init__ [a](https://a.example) ```x```"
        "\n# big\n> quote\n- list\n1. one ||s|| :x: <#1> \\"
    )
    rows = (heading(text), line(text), line(code(text)), excerpt(text), line(strong(text)))
    seen = await bot.show(Card(text, rows))
    assert seen.text == "\n".join([text] * 6)
    assert seen.pinged == set()


async def test_only_mention_spans_ping(chat, bot):
    named = Span("Ana", mention=chat.ana), " ", Span("them", mention=chat.group)
    seen = await bot.show(sentence(*named, " ", code(f"<@{chat.ben}>")))
    assert seen.text == f"@Ana @reviewers <@{chat.ben}>"
    assert seen.pinged == {chat.ana, chat.group}


def test_a_link_cannot_be_left_through_its_address_or_its_label():
    link = Span("x](https://b.example)", "code", "https://a.example/(1) x")
    assert markdown(line(link), ()) == (r"[x\](https\://b.example)](https://a.example/%281%29%20x)")
    assert markdown(line(Span("x", url="javascript:x")), ()) == "x"


@pytest.mark.parametrize("text", ["branch", "_*_*_*", "🚀" * 30, "x" * 5000], ids=len)
async def test_a_long_card_is_cut_with_the_whole_attached(chat, bot, text):
    card = Card("Desk", tuple(item(f"{number} {text}") for number in range(600)))
    seen = await bot.show(card, key="k")
    assert seen.text.endswith("more lines in the attached file")
    assert seen.files == {"landdesk.txt": card.text + "\n"}
    await bot.surface.edit(bot.here, seen.id, sentence("Empty."), "k")
    assert (seen.text, seen.files) == ("Empty.", {})


async def test_rows_lose_buttons_before_any_line_is_lost(chat, bot):
    rows = tuple(item(f"row {n}", buttons=(Button(f"B{n}", f"show {n}"),)) for n in range(30))
    seen = await bot.show(Card("Desk", rows, (Button("All", "desk --all"),), Attachment("a", "a")))
    assert seen.buttons == [*(f"B{n}" for n in range(12)), "All"]
    assert seen.text.endswith("row 29")


async def test_a_command_too_long_for_a_button_is_shown_to_type(chat, bot):
    long = "show " + "x" * 100
    seen = await bot.show(Card("Work", buttons=(Button("Show", long), Button("🚀" * 90, "desk"))))
    assert seen.text == f"Work\nShow: /land {long}"
    assert seen.buttons == ["🚀" * 39 + "…"]


async def test_odd_cards_are_still_valid(chat, bot):
    assert (await bot.show(Card())).text == "Nothing to show."
    assert (await bot.show(sentence("caf\udce9"))).text == "caf?"
    assert (await bot.show(Card("*" * 9000, invites_verdict=True))).text == "*" * 499 + "…"
    seen = await bot.show(Card(attachment=Attachment("fix/é x.patch", "")))
    assert seen.files == {"fix---x.patch": "\n"}


async def test_a_file_over_the_upload_limit_says_where_it_was_cut(chat, bot):
    seen = await bot.show(Card("Diff", attachment=Attachment("a.patch", "é" * 6_000_000)))
    assert seen.files["a.patch"][-60:].endswith("up to 10 MiB.]\n")


@pytest.mark.parametrize(
    "components",
    [
        [{"type": 10, "content": "x" * 2001}] * 2,
        [{"type": 10, "content": "x"}] * 41,
        [{"type": 1, "components": [{"type": 2, "label": "x", "custom_id": "x" * 101}]}],
        [{"type": 1, "components": [{"type": 2, "label": "x", "custom_id": "x"}] * 2}],
    ],
)
def test_the_fake_enforces_limits(components):
    with pytest.raises(ApiError, match="Invalid Form Body"):
        check_message({"flags": 1 << 15, "components": components}, {})
