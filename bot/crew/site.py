"""Everything that work on one project's tasks needs."""

import re
import time
from asyncio import to_thread
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.agents import harnesses
from bot.checks.plan import Plan, plan_for
from bot.checks.running import run_checks
from bot.checks.standing import Standing
from bot.config.settings import Agent, Config, Project
from bot.desk import forks
from bot.desk.look import Look
from bot.desk.lookout import Lookout
from bot.errors import LanddeskError
from bot.git import history
from bot.git.history import Graph
from bot.git.program import as_lines, decoded
from bot.journal.cache import Cache
from bot.publishing import holds
from bot.runner.checkout import SharedCheckout
from bot.runner.clone import PrivateClone
from bot.runner.runner import Runner
from bot.runner.workspace import Workspace
from bot.tasks import budgets, drafting, trailers
from bot.tasks.store import Tasks
from bot.tasks.task import Task
from bot.work.landed import landed_up_to
from bot.work.piece import Work

_GUIDANCE_FILES = ("CLAUDE.md", "AGENTS.md")
_MOST_GUIDANCE_BYTES = 50_000


@dataclass(frozen=True)
class Site:
    config: Config
    lookout: Lookout
    tasks: Tasks
    cache: Cache
    runner: Runner
    state: Path

    @property
    def project(self) -> Project:
        return self.lookout.project

    def agent(self, task: Task) -> Agent:
        if task.agent not in self.config.agents:
            raise LanddeskError(f"The agent {task.agent} is no longer in the config.")
        return self.config.agents[task.agent]

    def with_an_agent(self, task: Task) -> Task:
        """Bumps need none until somebody asks for more, and a proposal until it is approved."""
        if task.agent:
            return task
        wanted = self.project.watches.dependencies.agent if task.watch else ""
        agent = drafting.usable_agent(self.config, self.project, wanted)
        chosen = self.config.agents[agent]
        metering = harnesses.metering(chosen)
        return self.tasks.set(task.id, agent=agent, harness=chosen.harness, metering=metering)

    async def check(
        self, base: str, commit: str, paths: Sequence[str], again: bool = False
    ) -> Standing:
        repository = await to_thread(lambda: self.lookout.repository)
        plan = await to_thread(plan_for, self.project, repository, self.cache, base)
        return await self.run(plan, commit, paths, again)

    async def run(
        self, plan: Plan, commit: str, paths: Sequence[str], again: bool = False
    ) -> Standing:
        repository, id = await to_thread(lambda: (self.lookout.repository, self.lookout.id))
        await to_thread(forks.refuse_unapproved, self.lookout, commit)
        return await run_checks(
            *(self.runner, self.tasks.journal, repository, self.project, id),
            *(plan, commit, paths, self.state, again),
        )

    def workspace(self, task: Task) -> Workspace:
        kind = SharedCheckout if task.workspace == "checkout" else PrivateClone
        folder = self.state / "tasks" / task.name
        return kind(self.runner, self.lookout.repository, self.project, folder, task.name)

    def ceilings(self, task: Task) -> list[budgets.Ceiling]:
        return budgets.over(task, self.tasks.journal, self.config, self.project, time.time())

    def guidance_files(self, task: Task) -> list[str]:
        """From the base, so that work it builds on cannot instruct the agent.

        Today's base may describe the very change that a replay is to make.
        """
        git = self.lookout.repository.git
        base = task.start if task.part == "replay" else self.lookout.glance().trunk.head
        asked = as_lines(f"{base}:{name}" for name in _GUIDANCE_FILES)
        found = git.text("cat-file", "--batch-check", "--follow-symlinks", stdin=asked)
        blobs = dict.fromkeys(re.findall(r"^(\w+) blob \d+$", found, re.MULTILINE))
        return [
            decoded(git.first_bytes(_MOST_GUIDANCE_BYTES, "cat-file", "blob", blob))
            for blob in blobs
        ]

    def starting_points(self, task: Task) -> list[str]:
        """The commit it starts from, then any others to bring in: what it waited on here."""
        repository, look = self.lookout.repository, self.lookout.glance()
        if task.workspace == "checkout":
            return [repository.commit("HEAD") or ""]
        if task.start and not task.after:
            return [task.start, *([look.trunk.head] if task.catches_up else [])]
        heads = [
            other.head
            for other in self.tasks.numbered(task.after)
            if other.project == task.project and other.head and not self.has_landed(other, look)
        ]
        return history.furthest(repository.git, heads) if heads else [look.trunk.head]

    def merged_into(self, task: Task) -> list[str]:
        """Those of the commits to bring in that its branch now holds."""
        git, head = self.lookout.repository.git, task.head or task.start
        return [c for c in task.bring if not git.run("merge-base", "--is-ancestor", c, head).status]

    def read_history(self, work: Work) -> None:
        """So that the desk knows of a secret that came and went within one turn."""
        list(holds.secrets_in(self.lookout, work.commits, ""))

    def has_commits(self, task: Task) -> bool:
        if task.workspace == "checkout":
            return self._carries_trailer("HEAD", task)
        return task.head not in ("", task.start)

    def has_landed(self, task: Task, look: Look) -> bool:
        """A task with no commits of its own has landed when what it started from has."""
        if task.workspace == "checkout":
            return self._carries_trailer(look.pushed_base or look.trunk.head, task)
        if not task.head or any(work.name == task.branch for work in look.works):
            return False
        repository = self.lookout.repository
        # A person may have added to the branch before landing it.
        branch = repository.commit(f"refs/heads/{task.branch}")
        pair = branch or task.head, look.trunk.head
        if self.lookout.hosting.board.merged_among(pair[:1]):
            return True
        shared = history.common_ancestor(repository.git, pair)
        if shared in (pair[0], None):
            return bool(shared)
        graph = Graph(repository.git, pair, shared)
        if landed_up_to(repository, self.cache, graph, [pair])[pair] == pair[0]:
            return True
        # It was edited on the way in, if the base names the task and the branch is gone.
        return not branch and self._carries_trailer(look.trunk.head, task)

    def _carries_trailer(self, tip: str, task: Task) -> bool:
        git = self.lookout.repository.git
        return bool(task.start) and task.name in trailers.commits_by_task(git, [tip], task.start)
