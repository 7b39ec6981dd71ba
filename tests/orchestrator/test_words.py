"""Which messages are plain words, and how a tool call becomes a command to type."""

import subprocess
import sys

import pytest

from bot.errors import BadInput
from handlers.commands import registry
from handlers.commands.parsing import spelled, split
from handlers.delivery.meaning import PlainWords, Thread, request_in
from handlers.delivery.surface import Inbound
from handlers.orchestrator import tools
from handlers.orchestrator.nearest import nearest

PLAIN = (
    "what can I land?|thanks|show me what I can land|check whether search is green|help me"
    "|help me land this|tell me what is ready|fix the flaky login test|stop everything"
    "|start by listing what is ready|start the rename now or later?|land the csv work"
    "|race sonnet and codex on the flaky login test|mute the notices|accept my thanks"
)
COMMANDS = (
    "|desk all|watch on ci|start a CSV export|start fix the rounding|fix search use tabs"
    "|/land start with the parser|start why is it slow? --agent sh|tell search why tabs?"
    '|start "is it slow?"|show "me"|help start|confirm S7'
)


def meaning(text, thread=None, mentioned=True):
    inbound = Inbound("slack", "k", "message", "U", text=text, mentioned=mentioned)
    found = request_in(inbound, thread or Thread())
    return "plain" if isinstance(found, PlainWords) else found.command.name


def test_sentences_are_told_from_commands_and_slips():
    assert [text for text in PLAIN.split("|") if meaning(text) != "plain"] == []
    assert [text for text in COMMANDS.split("|") if meaning(text) == "plain"] == []
    for slip in ("dsek", "desk --al", "accept F1", "start fix it --agnet sh", "/land what is up"):
        with pytest.raises(BadInput):
            meaning(slip)


def test_in_a_thread_only_a_question_to_the_bot_changes_meaning():
    finding, task = Thread(finding=7), Thread(task="rename")
    assert meaning("is this real?", finding) == meaning("accept this one?", finding) == "plain"
    assert meaning("what is it waiting for?", task) == "plain"
    assert meaning("is this real?", finding, mentioned=False) == "reply"
    assert meaning("real, who wrote this?", finding) == "reply"
    assert meaning("use tabs", task) == meaning("/land tell rename why?", task) == "tell"
    assert meaning("desk?", task) == "desk"


@pytest.mark.parametrize(
    ("words", "first"),
    [
        ("what can I land?", "desk"),
        ("how much did we spend today", "spend"),
        ("does anything conflict with mine", "forecast"),
        ("please publsh my task", "publish"),
        ("🙂", "desk"),
    ],
)
def test_the_nearest_commands_go_by_every_word(words, first):
    assert nearest(words)[1].text.split()[0] == first


def test_a_command_is_only_suggested_unless_it_is_listed_as_a_look():
    offered = tools.offered()
    assert set(registry.NAMES) - set(offered) == {"confirm"}
    assert not any(offered[name].records for name in tools.LOOKS)
    assert not tools.LOOKS & {"check", "judge", "refresh", "watch"}


@pytest.mark.parametrize(
    "words",
    ["--agent evil", "-x", 'say "hi" --at 2h', "it's 'both' and \"kinds\" of `quote`", "a\nb", "'"],
)
def test_a_spelled_command_parses_back(words):
    start = registry.named("start")
    arguments = tools.arguments_in(start, {"words": words, "at": "Mon 9:00", "outside": True})
    assert registry.parse(split(spelled(start, arguments))) == (start, arguments)


def test_no_model_library_is_loaded_until_it_is_asked():
    script = (
        "import sys, handlers.delivery.intake, handlers.orchestrator.nearest as n;"
        "n.nearest('hello'); sys.exit('anthropic' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
