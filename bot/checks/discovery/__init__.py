"""Reads a project's checks from one commit, without running anything."""

from collections.abc import Mapping

from bot.checks.check import Check, Plan
from bot.checks.discovery import defaults, hooks
from bot.checks.discovery.files import Files, TooMuch
from bot.checks.discovery.github import GitHub
from bot.checks.discovery.gitlab import GitLab
from bot.checks.discovery.listing import Listing
from bot.checks.discovery.reader import Reader
from bot.config.settings import CheckSettings, Project
from bot.git.program import Git


def make_plan(project: Project, git: Git, commit: str) -> Plan:
    reader, listing, stopped = Reader(Files(git, commit)), Listing(), []
    try:
        listing.files |= reader.script(project.setup, "").files
        if project.checks is None:
            _discover(reader, listing)
        for c in (project.checks or {}).values():
            for script in (c.setup, c.command, c.teardown):
                listing.files |= reader.script(script, "").files
    except TooMuch as limit:
        stopped = [f"Discovery stopped at the limit of {limit}. List the checks in the config."]
    except (RecursionError, UnicodeError):
        stopped = ["Discovery stopped at a malformed script. List the checks in the config."]
    files = frozenset(listing.files)
    if project.checks is not None:
        return Plan(_configured(project.checks), (), files, project.setup)
    return Plan(listing.checks(), (*reader.files.problems.values(), *stopped), files, project.setup)


def _configured(tables: Mapping[str, CheckSettings]) -> tuple[Check, ...]:
    return tuple(Check(name, **vars(settings)) for name, settings in tables.items())


def _discover(reader: Reader, listing: Listing) -> None:
    GitHub(reader, listing).read(after_landing=False)
    GitLab(reader, listing).read()
    if not listing.has_exam:
        GitHub(reader, listing).read(after_landing=True)
    ci_has_exam = listing.has_exam
    hooks.read(reader, listing)
    if not ci_has_exam:
        defaults.read(reader, listing)
