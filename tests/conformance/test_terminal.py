import subprocess
import sys

from tests.conformance.conftest import on
from tests.conformance.team import ROOT
from tests.fakes.chat import eventually
from tests.repos import INJECTION


@on("terminal")
async def test_completion_history_and_ctrl_c(team, chat):
    team.make_conflict()
    await team.start()
    await team.hears("collide in cart.py")
    await chat.connection()
    chat.raw = ""
    await chat.press("show new-\t")
    await eventually(lambda: "checkout" in chat.raw)
    await chat.press("\r")
    await team.hears("new-checkout · shop")
    await chat.press("\x03")
    assert await team.process.wait() == 0
    await team.start()
    chat.raw = ""
    await chat.press("\x1b[A")
    await eventually(lambda: "new-checkout" in chat.raw.rpartition("land>")[2])
    await chat.press("\r")
    await eventually(lambda: len(team.said("new-checkout · shop")) == 2)


def test_piped_commands_are_answered_in_order_and_escapes_are_harmless(repo):
    repo.branch("search", {"db.py": INJECTION}, "Clear \x1b[2J the screen")
    done = subprocess.run(
        [sys.executable, ROOT / "tests/conformance/launch.py", "run"],
        input=f"show search\n{'x' * 10_001}\nverdict F1 not real\ndesk\n",
        cwd=repo.path,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    said = ["Clear �[2J", "The limit is 10,000", "F1 is not real, says ana (scripted)", "1 ready"]
    assert sorted(said, key=done.stdout.index) == said
