import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from handlers.cards.card import Button, Card, Line, Span, code, excerpt, heading, item, line, strong
from handlers.delivery.surface import Address
from handlers.slack import blocks
from tests.fakes.slack_blocks import read_message
from tests.fakes.slack_workspace import SlackError

OPEN = (Button("Open", "show it"),)
VERDICTS = (Button("Real", "verdict F1 real"), Button("Not real", "verdict F1 not-real"))
MARKUP = [
    *("<!channel>", "<@U0ANA>", "<!subteam^S0REVIEWERS>", "@here", "<https://example.com|safe>"),
    *("*bold*", "__init__", "~gone~", "`tick`", "```", ":smile:", "&lt;", "> quote", "a & b"),
]


def rows(count, buttons=(), text="row"):
    return tuple(item(f"{text} {number}", buttons=buttons) for number in range(count))


async def test_a_desk(show):
    ready = item(Span("fix", "code", width=12), "+4 −1", buttons=OPEN)
    waiting = item(Span("csv", url="https://example.com/1"), " needs a verdict", buttons=VERDICTS)
    seen = await show(Card("Desk", (heading("Ready"), ready, heading("Waits"), waiting)))
    assert seen.text == "Desk\nReady\n• fix +4 −1\nWaits\n• csv needs a verdict"
    assert seen.buttons == ["Open", "Real", "Not real"]


@pytest.mark.parametrize("text", MARKUP)
async def test_outside_text_stays_text(show, text):
    spans = (Span(text), code(text), strong(text), Span(text, url="https://example.com"))
    beside_buttons = [Line((span,), buttons=OPEN) for span in spans]
    seen = await show(Card(text, (heading(text), line(text), excerpt(text), *beside_buttons)))
    assert (seen.text, seen.pinged) == ("\n".join([text] * 8), set())


@settings(max_examples=150, deadline=None, derandomize=True)
@example([Span("link", "strong", "https://example.com"), Span("s")])
@given(
    st.lists(
        st.builds(
            Span,
            st.lists(st.sampled_from([*MARKUP, *"<>@!*_`:|& a"]), min_size=1, max_size=3).map(
                "".join
            ),
            st.sampled_from(["plain", "strong", "code", "dim"]),
            st.sampled_from(["", "https://example.com/a_b?c&d", "https://example.com|><!here>"]),
        ),
        max_size=4,
    )
)
def test_neighbouring_spans_cannot_combine_into_markup(spans):
    row = item(*spans, buttons=OPEN)
    reading = read_message(blocks.message(Card(lines=(row,))))
    assert (reading.text, reading.pinged) == (f"• {row.text}", set())


@pytest.mark.parametrize("buttons", [(), OPEN])
async def test_only_a_mention_span_pings(slack, show, buttons):
    mentions = [Span("them", mention=who) for who in (slack.ana, slack.group, "!channel")]
    seen = await show(Card(lines=tuple(item(span, buttons=buttons) for span in mentions)))
    assert seen.pinged == {slack.ana, slack.group}


@pytest.mark.parametrize(
    "lines",
    [rows(2000), rows(300, OPEN, "&" * 60), (line("a" * 50_000),), (excerpt("é\n" * 9000),)],
)
async def test_a_long_card_is_cut_and_attached_whole(show, lines):
    card = Card("Long", lines, VERDICTS)
    seen = await show(card)
    assert seen.text.endswith("in the attached file")
    assert seen.files == {"landdesk.txt": card.text + "\n"}
    assert seen.buttons[-2:] == ["Real", "Not real"]


@pytest.mark.parametrize("buttons", [OPEN, VERDICTS])
async def test_running_out_of_blocks_costs_buttons_not_rows(show, buttons):
    seen = await show(Card("Desk", rows(80, buttons)))
    assert (seen.text.count("row"), seen.files) == (80, {})
    assert 40 <= len(seen.buttons) < 80


async def test_where_no_file_can_follow_the_cut_is_admitted(slack, surface, channel, finding):
    long = Card("Desk", rows(2000, OPEN))
    await surface.edit(channel, finding.id, long, "key")
    await surface.post(Address("slack", user=slack.ana, home=True), long, "key")
    assert finding.text.endswith("did not fit")
    assert slack.homes[slack.ana].text.endswith("did not fit")


async def test_long_titles_and_labels_are_clipped_but_commands_never_are(show):
    buttons = (Button("L" * 200, "desk"), Button("Huge", "x" * 2001))
    seen = await show(Card("T" * 5000, (heading("Ready"),), buttons))
    assert seen.text.startswith("T" * 400)
    assert seen.buttons == ["L" * 74 + "…"]


@pytest.mark.parametrize("card", [Card(), Card(" ", (line(), line(" "), excerpt("")))])
async def test_a_blank_card_is_still_valid(show, card):
    assert (await show(card)).text == "Nothing to show."


def section(text, **more):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, **more}}


@pytest.mark.parametrize("invalid", [[section("a")] * 51, [section("a" * 3001)], [section("")]])
def test_the_fake_enforces_limits(invalid):
    with pytest.raises(SlackError, match="invalid_blocks"):
        read_message({"blocks": invalid})


def test_the_fake_acts_on_markup():
    reading = read_message({"text": "<@U0BEN>", "blocks": [section("*a* <!channel> @here")]})
    assert (reading.text, reading.pinged) == ("a @channel @here", {"U0BEN", "channel", "here"})
