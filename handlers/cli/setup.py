"""Decides which configuration and projects an invocation means, and opens the state."""

import getpass
import os
from dataclasses import dataclass, replace
from pathlib import Path

from bot.config import tokens
from bot.config.file import default_file, load, named_file, state_folder
from bot.config.settings import Config, Project
from bot.desk.lookout import Lookout
from bot.desk.mutes import Mutes
from bot.errors import BadInput
from bot.git.repository import Repository
from bot.journal.cache import Cache
from bot.journal.database import Journal
from bot.judge.findings import Findings
from bot.tasks.store import Tasks
from handlers.cli.invocation import Invocation
from handlers.commands.registry import Services


@dataclass(frozen=True)
class Setup:
    folder: Path
    config: Config
    journal: Journal
    cache: Cache
    lookouts: list[Lookout]

    def with_every_project(self) -> "Setup":
        """Tasks wait on one another across projects, and share one queue and one budget."""
        here = {lookout.project.name for lookout in self.lookouts}
        others = (project for project in self.config.projects.values() if project.name not in here)
        more = (Lookout(project, self.journal, self.cache, patient=False) for project in others)
        return replace(self, lookouts=[*self.lookouts, *more])

    @property
    def services(self) -> Services:
        return Services(
            self.config, Findings(self.journal), Mutes(self.journal), Tasks(self.journal)
        )


def open_setup(
    invocation: Invocation, patient: bool, prefers_here: bool, needs_project: bool = True
) -> Setup:
    """`prefers_here` puts the current repository before those in the default config file."""
    folder = state_folder()
    tokens.adopt(folder)
    named = named_file(invocation.config)
    file = named or default_file()
    config = load(file) if named or file.exists() else Config()
    projects = list(config.projects.values())
    if invocation.repo:
        projects = [_project_in(Path(invocation.repo).expanduser(), config, patient)]
    elif not projects or (prefers_here and not named):
        try:
            projects = [_project_in(Path.cwd(), config, patient)]
        except BadInput as problem:
            if needs_project and not projects:
                raise BadInput(
                    f"{problem} Run this in one, pass --repo PATH, or add projects to {file}"
                    " with landdesk init."
                ) from None
    journal, cache = Journal(folder), Cache(folder)
    lookouts = [Lookout(project, journal, cache, patient) for project in projects]
    return Setup(folder, config, journal, cache, lookouts)


def user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return f"user {os.getuid()}"


def _project_in(path: Path, config: Config, lasting: bool) -> Project:
    """HEAD in a shell command is that of the worktree it names. A bot outlives worktrees."""
    repository = Repository(path)
    project = config.project_of(repository.folders) or config.project_at(repository.main_folder)
    return project if lasting else replace(project, repo=str(repository.folder))
