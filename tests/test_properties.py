"""Any words parse or are refused with a sentence, and any card fits every platform."""

import json
import re
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.errors import BadInput
from handlers.cards.card import Button, Card, Line, Span
from handlers.commands import registry
from handlers.commands.parsing import spelled, split
from handlers.discord import layout
from handlers.slack import blocks
from handlers.terminal.text import render
from tests.fakes import discord_rules
from tests.fakes.slack_blocks import read_message
from tests.runner.needs import IN_FULL

seeded = settings(
    max_examples=300 if IN_FULL else 25, deadline=None, derandomize=True, database=None
)

commands = st.sampled_from(registry.every_command())
OPTIONS = sorted({f"--{p.name}" for one in registry.every_command() for p in one.params})
PIECES = [*OPTIONS, *"\"'`“”‘’—–-= \n\u200b", "--", "F1", "real", "not real", "İ", "ß"]
typing = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=8)
word = st.from_regex(r"[\w#][\w/.#@:+-]{0,20}", fullmatch=True)
prose = st.lists(word | st.sampled_from(["it's", "$(id)", "<@U1>", "*", "é🚀"]), min_size=1)


@seeded
@given(commands, typing, st.sampled_from(["", " "]))
def test_any_words_give_whole_arguments_or_a_sentence(command, pieces, between):
    with suppress(BadInput):
        found, arguments = registry.parse(split(f"{command.name} {between.join(pieces)}"))
        assert found in (command, registry.explain)
        assert list(arguments) == [param.name for param in found.params]
        for param in found.params:
            assert arguments[param.name] or not param.required
            assert not param.choices or arguments[param.name] in ("", *param.choices)


@seeded
@given(commands, st.data())
def test_a_command_spelled_out_parses_back_however_it_is_typed(command, data):
    kinds = {"flag": st.booleans(), "word": word, "option": word, "words": prose.map(" ".join)}
    arguments = {
        p.name: data.draw(st.sampled_from(p.choices) if p.choices else kinds[p.kind])
        for p in command.params
    }
    name, space, rest = spelled(command, arguments).partition(" ")
    dashes = data.draw(st.sampled_from([" --", " —", " –", "  --"]))
    typed = f"\ufeff {name.upper()}{(space + rest).replace(' --', dashes)}\n"
    assert registry.parse(split(typed)) == (command, arguments)


AWKWARD = [*"&<>*_`\\\n\x1b\x00\u202e🚀a ", "```", "@everyone", "<!channel>", "<@1>", "<@U0ANA>"]
texts = st.builds(
    lambda pieces, times: "".join(pieces) * times,
    st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), max_size=4),
    st.sampled_from([1, 1, 1, 20, 75, 400, 3001]),
)
urls = st.just("") | texts.map("https://example.com/{}".format)
spans = st.builds(Span, texts, st.sampled_from(["plain", "strong", "code", "dim"]), urls)
buttons = st.lists(
    st.builds(Button, texts.map("B{}".format), texts.map("show {}".format)), max_size=7
)
lines = st.builds(
    Line,
    st.lists(spans, max_size=3).map(tuple),
    st.sampled_from(["text", "heading", "item", "excerpt"]),
    buttons.map(tuple),
)
bodies = st.builds(
    lambda some, n: tuple(some) * n, st.lists(lines, max_size=3), st.sampled_from([1, 9, 60])
)
cards = st.builds(Card, texts, bodies, buttons.map(tuple))


@seeded
@given(cards)
def test_any_card_fits_slack_and_pings_nobody(card):
    assert not read_message(blocks.message(blocks.fit(card))).pinged


@seeded
@given(cards)
async def test_any_card_fits_discord_and_pings_nobody(card):
    rendered = layout.render(card, "key", ())
    body = json.loads(json.dumps({"flags": 1 << 15, "components": rendered.view.to_components()}))
    discord_rules.check_message(body, {file.filename: b"x" for file in rendered.files})
    assert not discord_rules.pinged(json.dumps(body), rendered.mentions.to_dict())


@seeded
@given(cards)
def test_no_card_controls_the_terminal(card):
    assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f\u202e]", render(card, colour=False))
