"""Which checks a project has. They come from the base commit, so a change cannot pick its own."""

import re
import sys
from dataclasses import asdict

from bot.checks.check import Check, Plan, digest
from bot.config.settings import Project
from bot.git.program import GitError
from bot.git.repository import Repository
from bot.journal.cache import Cache

__all__ = ["Check", "Plan", "plan_for"]

RULES = 1
"""Raise this when discovery changes, so that cached plans are made again."""


def plan_for(project: Project, repository: Repository, cache: Cache, base_commit: str) -> Plan:
    if project.checks is not None and not project.checks:
        return Plan()
    if not re.fullmatch(r"[0-9a-f]{40,64}", base_commit):
        base_commit = repository.commit(base_commit) or base_commit
    configured = [(name, asdict(check)) for name, check in (project.checks or {}).items()]
    # A matrix is narrowed to this system and this Python.
    key = base_commit, digest([RULES, configured, project.setup, sys.platform, sys.version])

    def compute(_: object) -> dict[tuple[str, str], object]:
        from bot.checks.discovery import make_plan

        return {key: make_plan(project, repository.git, base_commit).to_json()}

    try:
        return Plan.from_json(cache.through("checks", [key], compute)[key])
    except GitError as error:
        return Plan(problems=(f"The base commit could not be read: {error}.",))
