"""What a project's forge token may do. Nothing here changes anything there."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from uuid import uuid4

from bot.desk.lookout import Lookout
from bot.forges.forge import Forge
from bot.forges.locate import Location, NoForge, git_login
from bot.git.program import Git, GitError
from bot.git.refs import LOCAL
from bot.tasks.task import BRANCH_PREFIX
from bot.web import WebError
from bot.wording import counted
from handlers.onboarding.results import Result, tried

RIGHTS = {
    "github": "the scope repo; if fine-grained, write on Contents and Pull requests, and read on"
    " Actions and Commit statuses",
    "gitlab": "the scope api, and the role Developer",
    "gitea": "write on repository, and read on issue",
}
_TOKEN_PAGES = {
    "github": "settings/tokens/new?scopes=repo&description=Landdesk",
    "gitlab": "-/user_settings/personal_access_tokens?name=Landdesk&scopes=api",
    "gitea": "user/settings/applications",
}
_REFUSED_AS_INVALID = (400, 404, 409, 422)


def token_advice(location: Location) -> str:
    page = f"{location.web}/{_TOKEN_PAGES[location.kind]}"
    return f"Make a token at {page} with {RIGHTS[location.kind]}."


def examine(lookout: Lookout, base: str, publishes: bool) -> Iterator[Result]:
    """A project that `publishes` nothing does not fail for a token that only reads."""
    project = lookout.project
    part, is_wanted = f"{project.name} forge", project.forge.kind not in ("", "none")
    try:
        location = lookout.hosting.location()
    except NoForge as why:
        fix = "Correct `forge` in the project's table." * is_wanted
        yield Result(part, "failed" if is_wanted else "off", str(why), fix)
        return
    fix = (
        f"{token_advice(location)} Give it to landdesk init, or put it in {location.token_envs[0]}."
    )
    if not location.token:
        detail = f"With no token for {location.web}, there are no pull requests and no CI."
        yield Result(part, "failed" if is_wanted else "off", detail, fix)
        return
    reading = tried(part, partial(read, lookout, base), fix)
    yield replace(reading, fix=fix) if reading.status == "failed" else reading
    if reading.status == "ok":
        writing = tried(f"{project.name} publishing", partial(_write, lookout, location), fix)
        if writing.status == "failed":
            writing = replace(writing, status="failed" if publishes else "off", fix=fix)
        yield writing


def read(lookout: Lookout, base: str) -> str:
    forge, location = lookout.hosting.forge(), lookout.hosting.location()
    pulls = counted(len(forge.open_pulls()), "open pull request")
    pushed = lookout.hosting.remote().branches.get(base)
    try:
        forge.ci(pushed.head if pushed else lookout.repository.commit("HEAD") or base)
    except WebError as error:
        if error.cause != "unknown commit":
            raise
    return f"The token reads CI and {pulls} of {location.path}."


def _write(lookout: Lookout, location: Location) -> str:
    folder, nowhere = lookout.repository.folder, f"{BRANCH_PREFIX}doctor-{uuid4().hex}"
    remote = lookout.hosting.remote().name
    url = Git(folder).text("remote", "get-url", "--push", "--", remote).strip()
    pushed = Git(folder, git_login(location, url)).run(
        *("push", "--dry-run", "--no-follow-tags", "--recurse-submodules=no", "--"),
        *(url, f"HEAD:{LOCAL}{nowhere}"),
    )
    if pushed.status:
        raise GitError(f"{remote} would refuse a push: {pushed.complaint}")
    _propose_nothing(lookout.hosting.forge(), nowhere)
    return "It may push and open pull requests."


def _propose_nothing(forge: Forge, nowhere: str) -> None:
    """A forge checks the right first, and then refuses a missing branch's merge into itself."""
    try:
        forge.open_pull(nowhere, nowhere, "Landdesk doctor", "")
    except WebError as error:
        if error.status not in _REFUSED_AS_INVALID:
            raise WebError(error.cause, f"It may not open pull requests: {error}") from None
