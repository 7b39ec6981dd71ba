import asyncio
import time

import time_machine

from bot.crew import upkeep
from bot.crew.pruning import prune
from handlers.cli.invocation import read_arguments
from handlers.cli.setup import open_setup
from handlers.cli.sites import sites_of
from tests.repos import DAY
from tests.runner.needs import slow


def tidy(days_later):
    setup = open_setup(read_arguments([]), patient=False, prefers_here=True)
    with time_machine.travel(time.time() + days_later * DAY):
        asyncio.run(upkeep.keep_up(sites_of(setup)[0], (), set()))
        prune(setup.journal, setup.cache)
    return setup


@slow
def test_age_takes_logs_and_caches_and_leaves_results(office, landdesk, tmp_path):
    office.configure("echo pondering; echo 19 > rate.txt", checks={"test": "echo $((6 * 7))"})
    name = office.start("set the rate")["task"]
    landdesk("watch", "look", "ci")
    state = tmp_path / "state"
    (state / "downloads/1/set").mkdir(parents=True)
    (state / "checks/crashed").mkdir(parents=True)
    folders = ("tasks/*", "packs/*/*", "downloads/*/*", "checks/*")

    def held(setup):
        tables = "task_log", "check_results", "check_runs"
        stored = str(
            [tuple(row) for t in tables for row in setup.journal.run(f"SELECT * FROM {t}")]
        )
        looks = setup.journal.run("SELECT 1 FROM looks")
        return (
            [pattern for pattern in folders if list(state.glob(pattern))],
            ["pondering" in stored, "'42'" in stored, '"42"' in stored, bool(looks)],
        )

    scorecard = landdesk.json("evals")["rows"][0]["finished"]
    assert held(tidy(6)) == (list(folders), [True] * 4)
    assert held(tidy(8)) == ([], [True] * 4)
    assert held(tidy(31)) == ([], [False] * 4)
    tidy(62)
    assert [e["text"] for e in office.task(name)["log"]] == ["The log was pruned after 30 days."]
    assert landdesk.json("evals")["rows"][0]["finished"] == scorecard == 1
    assert "green" in landdesk.text("desk")


@slow
def test_a_task_left_failed_gives_up_its_clone_and_can_still_go_on(office, landdesk, tmp_path):
    mended = tmp_path / "mended"
    office.configure(f"echo x >> notes.txt; git add .; git commit -qm Note; test -e {mended}")
    name = office.start("take notes")["task"]
    assert office.task(name)["state"] == "failed"
    clone = tmp_path / "state/tasks" / name
    tidy(29)
    assert clone.exists()
    tidy(31)
    assert not clone.exists()
    mended.touch()
    landdesk.text("retry", name)
    office.carry_on()
    assert office.task(name)["state"] == "done"
    assert office.repo.git("show", f"landdesk/{name}:notes.txt") == "x\nx"
