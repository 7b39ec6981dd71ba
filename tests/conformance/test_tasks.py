"""Tasks from chat, through a real process. The models are scripted, so this proves plumbing."""

import re
import signal
import subprocess
import sys

import psutil
import pytest

from tests.agents.installed import MODELS, agent_settings
from tests.conformance.conftest import on, on_platforms
from tests.conformance.team import ROOT
from tests.fakes.chat import eventually
from tests.fakes.model import Hang, ModelServer, Run, Say, Write
from tests.repos import INJECTION, numbered
from tests.runner.needs import needs, slow
from tests.tasks.conftest import scripted


def with_script(team, script, **top):
    keep = f'printf "%s\\n\\f" "$prompt" >> {team.log.with_name("prompts")}\n'
    team.configure(top={"sandbox": "off", "agents": {"sh": scripted(keep + script)}} | top)


def prompts(team):
    file = team.log.with_name("prompts")
    return file.read_text().split("\f")[:-1] if file.exists() else []


def with_model(team, harness, model, **settings):
    needs("bwrap")
    agent, team.env = agent_settings(harness, model)
    team.configure(top={"agents": {"real": agent}}, **settings)


@pytest.mark.timeout(180)
@pytest.mark.parametrize(
    ("surface", "harness"),
    [("slack", "claude-code"), ("discord", "codex"), ("slack", "opencode"), ("discord", "builtin")],
)
@slow
async def test_a_real_harness_goes_through_a_red_check_and_a_finding_to_the_desk(
    team, chat, repo, harness
):
    def account(request):
        assert "the rate is missing" in request.text
        return Say(re.search(r"Finding (F\d+)", request.text)[1] + ": not real, names are ours")

    with ModelServer() as model:
        check = "test -f rate.txt || { echo the rate is missing; false; }"
        with_model(team, harness, model, checks={"test": check})
        model.script(Write("db.py", INJECTION), Say("Added."), Run("echo 19 > rate.txt"), account)
        await team.start()
        await chat.command(chat.ben, "start add a search --outside")
        progress = await team.hears("Task add-search")
        await eventually(lambda: team.said("Finished") or team.said("Failed"), 150)
        finished = await team.hears("Finished: verdict needed on F1", "green")
    finding = await team.hears("F1 · SQL injection")
    assert (await team.hears("not real, names are ours", "not a verdict")).thread == finding.id
    assert (finished.thread, finished.pinged) == (progress.id, {chat.ben})
    await team.shows(progress, "done")
    assert MODELS[harness] in progress.text
    assert re.search(r"\$0\.\d\d", progress.text)
    assert team.said("Task add-search") == [progress]
    await chat.command(chat.ben, "desk mine")
    await team.hears("1 waits on you", "landdesk/add-search")
    assert repo.git("show", "landdesk/add-search:rate.txt") == "19"


@on("slack")
@slow
async def test_a_working_agent_hears_replies_and_is_told_once_to_give_way(team, chat, repo):
    repo.branch("older", {"cart.py": numbered(l3="theirs")})
    with ModelServer() as model:
        with_model(team, "builtin", model)
        model.script(Run("sed -i 3s/line/mine/ cart.py && git commit -qam Mine"), Hang(), Hang())
        await team.start()
        await chat.command(chat.ana, "start edit the cart")
        progress = await team.hears("Task edit-cart")
        await eventually(lambda: any("will land first" in r.text for r in model.requests), 40)
        await eventually(lambda: not model.steps_left or model.hanging.is_set())
        model.script(Say("Heard."))
        await chat.reply(chat.ben, progress, "keep it small")
        await team.hears("Finished")
        assert "Ben says:\nkeep it small" in model.requests[-1].text
        assert "git commit -qam Mine" in model.requests[-1].text
    (facts,) = team.query("SELECT facts FROM tasks")[0]
    assert facts.count("will land first") == 1


@on_platforms
async def test_a_question_is_put_to_the_asker_and_answered_in_the_thread(team, chat):
    with_script(team, 'case "$prompt" in *cents*) echo 1 > a ;; *) echo "Which unit?" ;; esac')
    await team.start()
    await chat.command(chat.cy, "start something")
    await team.hears("Only members")
    await chat.mention(chat.ben, "start set the price")
    await chat.redeliver()
    progress = await team.hears("Task set-price")
    question = await team.hears("The agent asks", "Which unit?")
    assert (question.thread, question.pinged) == (progress.id, {chat.ben})
    await chat.reply(chat.cy, progress, "cents, says a reader")
    await chat.reply_to_person(chat.ben, progress, chat.ana, "cents or euros?")
    await team.quiet()
    await team.stop()
    await chat.reply(chat.ana, progress, "use cents")
    await team.start()
    await team.hears("Finished")
    assert len(prompts(team)) == 2
    assert re.findall(r"(\w+) says:", prompts(team)[1]) == ["Ana"]


@on("slack")
async def test_stop_ends_descendants_and_a_restart_resumes_once(team, chat, tmp_path):
    pids = tmp_path / "pids"
    with_script(team, f"setsid sleep 300 & echo $! >> {pids}; wait")

    async def child(number):
        await eventually(lambda: pids.exists() and len(pids.read_text().split()) == number)
        return int(pids.read_text().split()[-1])

    await team.start()
    await chat.command(chat.ana, "start dawdle")
    progress = await team.hears("Task dawdle")
    first = await child(1)
    await chat.reply(chat.ana, progress, "Stop")
    await eventually(lambda: not psutil.pid_exists(first))
    await team.shows(progress, "Ana stopped it")
    await chat.click(chat.ana, progress, "Retry")
    for number, how in ((2, signal.SIGKILL), (3, signal.SIGTERM)):
        running = await child(number)
        await team.stop(how)
        await eventually(lambda running=running: not psutil.pid_exists(running))
        await team.start()
    await team.hears("interrupted it twice")
    assert len(prompts(team)) == 3


@on("discord")
@slow
async def test_eight_starts_at_once_all_work_within_the_cap(team, chat, tmp_path, landdesk):
    gate = tmp_path / "gate"
    wait = f"until test -f {gate}; do sleep 0.1; done"
    with_script(team, f'{wait}; echo 1 > "$(git branch --show-current | tr / -)"')
    await team.start()
    for _ in range(8):
        await chat.command(chat.ana, "start same words")
    await eventually(lambda: len(prompts(team)) == 4 and len(team.said("Queued")) == 8, 40)
    await team.hears("Task same-words-8", "waits for a free agent")
    assert len(prompts(team)) == 4
    gate.touch()
    await eventually(lambda: len(team.said("Finished")) == 8, 60)
    assert [row["lines"] for row in landdesk.rows().values()] == [1] * 8


@on("slack")
async def test_a_check_asked_for_in_chat_or_a_shell_is_run_by_the_bot(team, chat, repo, landdesk):
    team.configure(top={"sandbox": "off"}, checks={"test": "cat a; grep -q good a"})
    repo.branch("bad", {"a": "rotten\n"})
    repo.branch("fine", {"a": "good\n"})
    await team.start()
    await chat.command(chat.ben, "check bad")
    await team.hears("Check · bad", "red", "rotten")
    assert landdesk.json("check", "fine", "--config", team.config)["result"] == "green"


@slow
def test_the_demo_plays_through_with_no_terminal(tmp_path):
    done = subprocess.run(
        [sys.executable, ROOT / "tests/conformance/launch.py", "demo"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        cwd=tmp_path,
    )
    assert (done.returncode, done.stderr) == (0, "")
    for part in ("a script, not a model", "2 ready", "collide in cart.py", "verdict needed on F1"):
        assert part in done.stdout
    assert not (tmp_path / "state").exists()


@on("slack")
async def test_dropping_a_task_ends_its_checks(team, chat, tmp_path):
    pid = tmp_path / "pid"
    agents = {"sandbox": "off", "agents": {"sh": scripted("echo 1 > a")}}
    team.configure(top=agents, checks={"test": f"echo $$ > {pid}; sleep 300"})
    await team.start()
    await chat.command(chat.ana, "start slow")
    check = int(await eventually(lambda: pid.exists() and pid.read_text()))
    await chat.command(chat.ana, "drop slow")
    await eventually(lambda: not psutil.pid_exists(check))
    assert team.query("SELECT * FROM check_runs") == []


@on_platforms
@slow
async def test_a_check_that_hangs_can_be_stopped_and_frees_its_place(team, chat, repo, tmp_path):
    pid = tmp_path / "pid"
    check = f"test -e quick || {{ echo $$ > {pid}; exec sleep 600; }}"
    team.configure(top={"sandbox": "off", "max_checks": 1}, checks={"test": check})
    repo.branch("hangs", {"a": "1"})
    repo.branch("passes", {"quick": "1"})
    await team.start()
    await chat.command(chat.ben, "check hangs")
    sleeper = int(await eventually(lambda: pid.exists() and pid.read_text()))
    await chat.command(chat.ben, "check passes")
    await chat.command(chat.ben, "check hangs --stop")
    await team.hears("Check · hangs", "unknown", "Ben stopped them.")
    await eventually(lambda: not psutil.pid_exists(sleeper))
    await chat.command(chat.ben, "check hangs --stop")
    await team.hears("No check of hangs is under way.")
