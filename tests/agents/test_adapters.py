"""Odd programs, bad settings and a tampered home. None of these needs a real harness."""

import asyncio
import json
import os
import subprocess
import sys

import pytest

from bot.agents import home
from bot.agents.harnesses import check, metering, resumes
from bot.agents.turn import Doing, Said, Spent, Stumbled, Wrote
from bot.config.settings import Agent
from bot.errors import BadInput
from bot.runner.runner import LONGEST_LINE
from tests.agents.conftest import HERE, until
from tests.agents.installed import KEY, KEY_ENV


def scripted(bench, harness, script):
    bench.agent = Agent(harness, ("sh", "-c", script, "sh"), key_env=KEY_ENV)
    return bench


def printing(*events):
    return "".join(f"echo '{json.dumps(event)}'\n" for event in events)


@pytest.mark.parametrize(
    ("agent", "fix"),
    [
        (Agent("command"), "Add command ="),
        (Agent("acp", ("",)), "Add command ="),
        (Agent("codex", ("no-such-codex",)), "npm install -g @openai/codex"),
        (Agent("anthropic"), "ANTHROPIC_API_KEY is not set"),
        (Agent("command", ("cat",), key_env="UNSET_KEY"), "UNSET_KEY is not set"),
    ],
)
async def test_an_agent_that_cannot_run_says_why(bench, agent, fix):
    with pytest.raises(BadInput, match=fix):
        check(agent)
    bench.agent = agent
    ending = (await bench.turn()).ending
    assert ending.kind == "failed" and fix in ending.text


def test_checking_imports_no_slow_library():
    code = "import sys, bot.agents.harnesses; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=HERE.parents[1], text=True)
    assert not {"anthropic", "acp", "genai_prices"} & set(loaded.split())


async def test_a_command_gets_guidance_then_prompt_and_only_its_own_key(bench, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the-judges-key")
    scripted(bench, "command", f'cat; echo " ${KEY_ENV} [$ANTHROPIC_API_KEY]"')

    taken = await bench.turn(prompt="/Do it.", guidance="Take care.")

    assert taken.ending.text == "Take care.\n\n/Do it. [masked] []"
    assert not resumes(bench.agent)


@pytest.mark.parametrize("harness", ["command", "claude-code", "codex", "acp"])
async def test_a_crash_gives_its_last_words(bench, harness):
    scripted(bench, harness, f"echo Out of cheese {KEY} >&2; exit 7")

    ending = (await bench.turn(prompt="never read " * 50_000)).ending

    assert ending.kind == "failed"
    assert ending.text.endswith("exit status 7. Out of cheese [masked]")


async def test_the_final_event_decides_whatever_junk_comes_before(bench):
    junk = f"head -c {LONGEST_LINE + 9} /dev/zero; echo; printf '\\377{{\\n[1]\\nnull\\n'\n"
    odd = {"type": "assistant", "message": {"id": "a", "model": "m", "usage": 3, "content": [4]}}
    final = {"type": "result", "subtype": "success", "result": "Done."}

    good = await scripted(bench, "claude-code", junk + printing(odd, final) + "exit 1").turn()
    silent = await scripted(bench, "claude-code", "exit 0").turn()

    assert (good.ending.kind, good.ending.text) == ("finished", "Done.")
    assert silent.ending.kind == "failed"


async def test_claude_codes_own_figures_correct_the_estimate(bench):
    seen = {"id": "a", "model": "claude-opus-5-6", "usage": {"input_tokens": 1000}}
    figures = {
        "claude-opus-5-6[1m]": {"inputTokens": 1000, "outputTokens": 50, "costUSD": 0.003},
        "claude-haiku-5-5": {"inputTokens": 200, "costUSD": 0.5},
    }
    final = {"type": "result", "subtype": "success", "model_usage_since_last_result": figures}
    message = {"type": "assistant", "message": seen}

    await scripted(bench, "claude-code", printing(message, message, final)).turn()

    assert [(s.model, s.input_tokens, s.output_tokens, s.dollars) for s in bench.spent] == [
        ("claude-opus-5-6", 1000, 0, 0.004),
        ("claude-opus-5-6", 0, 50, -0.001),
        ("claude-haiku-5-5", 200, 0, 0.5),
    ]


async def test_codex_with_no_log_is_metered_by_its_closing_totals(bench):
    for tokens in (100, 250):
        done = {"type": "turn.completed", "usage": {"input_tokens": tokens, "output_tokens": 5}}
        await scripted(
            bench, "codex", printing({"type": "thread.started", "thread_id": "t"}, done)
        ).turn()

    assert bench.totals == (250, 5, None)


async def test_a_program_that_ignores_the_interrupt_is_ended(bench, monkeypatch):
    monkeypatch.setattr("bot.agents.process.GRACE_SECONDS", 0.1)
    turn = asyncio.create_task(scripted(bench, "command", "trap '' INT; :>up; sleep 80").turn())
    await until((bench.room.folder / "up").exists)
    bench.interrupt.set()

    assert (await asyncio.wait_for(turn, 10)).ending.kind == "interrupted"


async def test_any_acp_agent_is_allowed_to_work_and_metered_late(bench):
    command = (sys.executable, str(HERE / "plain_acp.py"))
    bench.agent = Agent("acp", command, model="second")

    first = await bench.turn(prompt="One.", guidance="Take care.")
    second = await bench.turn(prompt="Two.", guidance="Take care.")

    assert first.ending.text == "allow Take care. One."
    assert second.of(Said) == [Said("allow Two.")]
    assert second.of(Wrote) == [Wrote("a.py")]
    assert Doing("Editing a.py") in second.reports
    assert second.of(Stumbled) == [Stumbled("Editing b.py")]
    assert bench.totals == (200, 20, 0.5)
    assert {(spent.model, spent.billing) for spent in bench.spent} == {("second", "unknown")}
    assert metering(bench.agent) == "late"


async def test_an_acp_agent_that_gives_no_usage_is_unpriced(bench):
    bench.agent = Agent("acp", (sys.executable, str(HERE / "plain_acp.py"), "--no-usage"))

    await bench.turn()

    assert bench.spent == [Spent("first", 0, 0, None, "unknown")]


async def test_a_flood_of_output_is_not_reported_line_by_line(bench):
    taken = await scripted(bench, "command", "seq 30000").turn()

    assert taken.ending.text.endswith("29999\n30000")
    assert len(taken.reports) < 200


@pytest.mark.parametrize("link", ["a", "a/b", "a/b/file"])
def test_links_in_the_home_are_never_followed(tmp_path, link):
    outside, room = tmp_path / "outside", tmp_path / "room"
    (outside / "a/b").mkdir(parents=True)
    (outside / "a/b/file").write_text(KEY)
    (room / link).parent.mkdir(parents=True)
    (room / link).symlink_to(outside / link)

    assert (home.read(room, "a/b/file"), home.sizes(room, "a")) == (b"", {})
    home.put(room, "a/b/file", "new")
    assert (home.read(room, "a/b/file", 1), home.sizes(room, "a")) == (b"ew", {"a/b/file": 3})
    home.remove(room, "a/b/file")
    assert not (room / "a/b/file").exists()
    assert (outside / "a/b/file").read_text() == KEY


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir])
def test_a_pipe_or_a_folder_in_a_files_place_blocks_nothing(tmp_path, make):
    make(tmp_path / "file")

    assert home.read(tmp_path, "file") == b""
    home.put(tmp_path, "file", "new")
    assert (tmp_path / "file").read_text() == "new"
