import time
from dataclasses import replace

import pytest
import time_machine

from bot.config.settings import Config
from bot.desk.lookout import Lookout
from bot.evals import landings
from bot.evals.recording import bring_up_to_date
from bot.forges.forge import Pull
from bot.journal.cache import Cache
from bot.journal.database import Journal
from bot.journal.events import LANDDESK, Act
from bot.tasks.store import Tasks
from bot.tasks.task import Asker, Task
from tests.repos import HOUR

NOW = int(time.time())


class Books:
    """A journal and a repository, with tasks put in as a crew would leave them."""

    def __init__(self, repo, folder, **settings):
        self.repo, self.journal = repo, Journal(folder)
        project = replace(Config().project_at(repo.path), **settings)
        self.lookout = Lookout(project, self.journal, Cache(folder), patient=False)
        self.tasks, self.id = Tasks(self.journal), self.lookout.id
        self.board = self.lookout.hosting.board

    def task(self, name, files=None, states=(("done", 9),), asked=10, trailer=True, **facts):
        """Times are in hours ago."""
        facts = {"start": self.repo.git("rev-parse", "main"), "turns": 1} | facts
        if files:
            message = f"Do {name}" + f"\n\nLanddesk-Task: {name}" * trailer
            facts["head"] = self.repo.branch(f"landdesk/{name}", files, message, facts["start"])
        draft = Task(
            **{"project": self.id, "request": name, "agent": "a", "harness": "codex"} | facts,
            asker=Asker("ana", "Ana", "shell"),
            asked_at=NOW - asked * HOUR,
        )
        with time_machine.travel(draft.asked_at, tick=False):
            task = self.tasks.add(draft, name, (), Act(LANDDESK))
        for state, ago in states:
            with time_machine.travel(NOW - ago * HOUR, tick=False):
                task = self.tasks.set(task.id, state=state)
        return task

    def git_at(self, hours_ago, *args, **who):
        self.repo._clock = int(NOW - hours_ago * HOUR) - 60
        return self.repo.git(*args, **who)

    def merge(self, name, hours_ago):
        self.git_at(hours_ago, "merge", "-q", "--no-ff", "-m", f"Take {name}", f"landdesk/{name}")
        return self.repo.git("rev-parse", "main")

    def pull(self, number, task, state="merged"):
        self.board.keep_pull(
            Pull(
                *(number, state, "", "", "", "ana", task.head, task.branch, "main", ""),
                *(False, False, "2020-01-01T00:00:00Z"),
            )
        )

    def landed(self):
        bring_up_to_date(self.journal, self.lookout)
        return [task.name for task in landings.landed_tasks(self.journal, self.id)]

    def fate(self, task):
        bring_up_to_date(self.journal, self.lookout)
        return landings.fates(self.journal, self.id).get(task.id)

    def elsewhere(self):
        bring_up_to_date(self.journal, self.lookout)
        return sorted(name for name, _ in landings.elsewhere(self.journal, self.id, 0))


@pytest.fixture
def books(repo, tmp_path):
    return Books(repo, tmp_path / "state")
