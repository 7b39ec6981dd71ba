"""Remote branches: fetching them, and choosing between our copy and the user's."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from bot.config.settings import Project
from bot.errors import BadInput, suggestion
from bot.git import refs
from bot.git.program import GitError
from bot.git.refs import FETCHED, TRACKING, Ref
from bot.git.repository import Repository
from bot.journal.database import Journal

_FORGE_URL = re.compile(r"[/@](github\.com|gitlab\.com|codeberg\.org)[:/](.+?)(?:\.git)?/?$")


@dataclass(frozen=True)
class Remote:
    name: str
    url: str
    branches: Mapping[str, Ref]
    default_branch: str

    def comparison_link(self, start: str, branch: str) -> str:
        if not (found := _FORGE_URL.search(self.url)):
            return ""
        page = "-/compare" if found[1] == "gitlab.com" else "compare"
        return f"https://{found[1]}/{quote(found[2])}/{page}/{quote(start)}...{quote(branch)}"


def remote_urls(project: Project, settings: Mapping[str, str]) -> dict[str, str]:
    """By name, the main remote first."""
    urls = {
        key.removeprefix("remote.").removesuffix(".url"): url
        for key, url in settings.items()
        if key.startswith("remote.")
    }
    for name in project.remotes or ():
        if name not in urls:
            raise BadInput(f"{project.repo} has no remote {name}.{suggestion(name, urls)}")
    by_default = sorted(urls, key=lambda name: name != "origin")
    return {
        name: urls[name] for name in (by_default if project.remotes is None else project.remotes)
    }


def fetch_all(
    journal: Journal, project: Project, repository: Repository, only_main: bool = False
) -> list[str]:
    """Returns a sentence for each remote that could not be fetched."""
    problems = []
    for name in list(remote_urls(project, repository.settings()))[: 1 if only_main else None]:
        tracking = _under(repository.refs(), f"{TRACKING}{name}/")
        try:
            refs.fetch(repository.folder, name)
        except GitError as error:
            problems.append(f"Could not fetch {name}, so its branches may be behind: {error}")
        else:
            heads = {branch: ref.head for branch, ref in tracking.items()}
            journal.set_mark(_mark(repository, name), heads)
    return problems


def read_remotes(
    journal: Journal, repository: Repository, urls: Mapping[str, str], listed: Sequence[Ref]
) -> list[Remote]:
    remotes = []
    for name, url in urls.items():
        prefix = f"{TRACKING}{name}/"
        branches = _under(listed, prefix)
        if (at_last_fetch := journal.mark(_mark(repository, name))) is not None:
            branches = _fresher(_under(listed, f"{FETCHED}{name}/"), branches, at_last_fetch)
        default = next((ref.points_to for ref in listed if ref.full_name == prefix + "HEAD"), "")
        remotes.append(Remote(name, url, branches, default.removeprefix(prefix)))
    return remotes


def _fresher(
    ours: dict[str, Ref], users: dict[str, Ref], users_at_last_fetch: dict[str, str]
) -> dict[str, Ref]:
    """Ours, except where the user has fetched, pushed or pruned since we fetched."""
    if not ours:
        return users
    pruned = users_at_last_fetch.keys() - users.keys()
    moved = {name: ref for name, ref in users.items() if users_at_last_fetch.get(name) != ref.head}
    return {name: ref for name, ref in ours.items() if name not in pruned} | moved


def _under(listed: Iterable[Ref], prefix: str) -> dict[str, Ref]:
    return {
        ref.full_name.removeprefix(prefix): ref
        for ref in listed
        if ref.full_name.startswith(prefix) and not ref.points_to
    }


def _mark(repository: Repository, remote: str) -> str:
    return f"fetched {repository.git_dir} {remote}"
