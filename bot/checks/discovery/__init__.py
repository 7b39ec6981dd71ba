"""Reads a project's checks from one commit, without running anything."""

from bot.checks.check import Check, Plan
from bot.config.settings import Project
from bot.git.program import Git


def make_plan(project: Project, git: Git, commit: str) -> Plan:
    checks = (
        Check(name, c.command, required=c.required, env=c.env, setup=c.setup, teardown=c.teardown)
        for name, c in (project.checks or {}).items()
    )
    return Plan(tuple(checks), setup=project.setup)
