"""One project's repository, checks, remotes, forge and Sentry."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.checks.check import Plan
from bot.config.settings import Project
from bot.desk.lookout import Lookout
from bot.errors import BadInput
from bot.git.program import Git, GitError
from bot.journal.cache import Cache
from bot.journal.database import Journal
from bot.watches import sentry
from bot.wording import listed
from bot.work.remotes import remote_urls
from handlers.onboarding.doctor import forge
from handlers.onboarding.doctor.probe import Probe
from handlers.onboarding.results import Result, tried


def probe(project: Project, publishes: bool) -> Probe:
    fix = f"It needs a commit on its base. Check `repo` and `base` under [projects.{project.name}]."
    return Probe(project.name, partial(_examine, project, publishes), fix)


def checks(part: str, plan: Plan) -> Result:
    fix = 'Name them in the project\'s table, as in checks = { test = "pytest -q" }.'
    if here := [f"“{check.name}”" for check in plan.checks if check.runs_here]:
        return Result(part, "ok", " ".join((f"Found {listed(here, 6)}.", *plan.problems)))
    if plan.problems:
        return Result(part, "unknown", " ".join(plan.problems), fix)
    return Result(part, "off", "None can run here." if plan.checks else "None was found.", fix)


def try_sentry(lookout: Lookout) -> str:
    if lacking := sentry.lacks(lookout):
        raise BadInput(f"It cannot be asked. {lacking}")
    settings = lookout.project.watches.sentry
    sentry.client(settings, lookout.hosting.journal).new_since(time.time())
    return f"The token reads the issues of {settings.organization}/{settings.project}."


def _examine(project: Project, publishes: bool) -> Iterator[Result]:
    # A journal of its own, so that a running bot's is not written to.
    with TemporaryDirectory(prefix="landdesk-", ignore_cleanup_errors=True) as scratch:
        lookout = Lookout(project, Journal(Path(scratch)), Cache(Path(scratch)), patient=False)
        name, base = project.name, lookout.glance().base
        yield Result(name, "ok", f"{project.repo}, where work lands on {base}.")
        yield checks(f"{name} checks", lookout.plan())
        for remote in remote_urls(project, lookout.repository.settings()):
            fix = f"Make `git fetch {remote}` work with no prompt, or leave it out of `remotes`."
            yield tried(f"{name} {remote}", partial(_fetchable, Path(project.repo), remote), fix)
        yield from forge.examine(lookout, base, publishes)
        if (settings := project.watches.sentry).organization or settings.project:
            fix = f"Check its two names, and that {settings.token_env} has the scope event:read."
            yield tried(f"{name} sentry", partial(try_sentry, lookout), fix)


def _fetchable(repo: Path, remote: str) -> str:
    listing = Git(repo).run("ls-remote", "--", remote, "HEAD")
    if listing.status:
        raise GitError(f"It cannot be fetched: {listing.complaint.replace('. ', '; ')}")
    return "It can be fetched."
