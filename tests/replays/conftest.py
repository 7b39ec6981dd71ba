"""The candidates are scripted, so these tests prove plumbing and nothing about any model."""

import pytest

from bot.journal.database import Journal
from bot.journal.events import LANDDESK, Act
from bot.tasks.store import Tasks
from bot.tasks.task import Asker, Task
from handlers.cli.invocation import read_arguments
from handlers.cli.setup import open_setup
from tests.conformance.conftest import chat, team  # noqa: F401
from tests.tasks.conftest import office  # noqa: F401

RUN_TESTS = 'for one in tests/*.sh; do sh "$one" || exit 1; done\n'
CHECKS = {"test": "sh check.sh"}


def solution(name):
    return {f"{name}.txt": "right\n", f"tests/{name}.sh": f"grep right {name}.txt\n"}


@pytest.fixture
def land(office, repo):  # noqa: F811
    """Records a finished task and squashes its branch, with no agent to wait for."""
    office.configure(checks=CHECKS)
    repo.commit({"check.sh": RUN_TESTS, "tests/old.sh": "! grep -s broken *.txt\n"})
    project = open_setup(read_arguments([]), False, True).lookouts[0].id
    tasks = Tasks(Journal(office.folder / "state"))

    def land(name, files, **facts):
        start = repo.git("rev-parse", "main")
        head = repo.branch(f"landdesk/{name}", files, f"Work\n\nLanddesk-Task: {name}")
        usual = {"start": start, "head": head, "state": "done", "cleaned": True, "turns": 1}
        asked = {"request": f"Make {name}", "asker": Asker("U", "Ana", "shell"), "asked_at": 1}
        task = Task(project=project, agent="first", **usual | asked | facts)
        tasks.add(task, name, [], Act(LANDDESK))
        repo.squash(task.branch + name)
        return task

    return land
