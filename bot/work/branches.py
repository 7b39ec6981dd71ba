"""Sorts a repository's refs into the base, other long-lived lines, and what may be work."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from bot.config.settings import Project
from bot.errors import BadInput, suggestion
from bot.git import history, refs
from bot.git.refs import LOCAL, TRACKING, Ref, Worktree
from bot.git.repository import Repository
from bot.work.remotes import Remote

_USUAL_BASES = ("main", "master", "trunk", "develop")
_LONG_LIVED = re.compile(
    r"main|master|trunk|develop|stable|production|releases?"
    r"|(releases?|stable|maint|maintenance|support|lts)/.*"
    r"|(release|rel|stable|maint|lts|release-branch)[-_.](go|v)?\d.*"
    r"|v?\d+([._-](\d+|x))*[-_.](stable|maintenance|maint|release|lts)"
    r"|v?\d+(\.(\d+|x))+|v\d+",
    re.IGNORECASE,
)
_NEVER_WORK = re.compile(
    r"(gh-|gl-)?pages|(gh-readonly-queue|mergify/merge-queue|merge-queue|trunk-merge|gtmq)[/_].*"
    r"|landdesk/replay\..*"
)


@dataclass(frozen=True)
class Trunk:
    """A branch that work lands on."""

    name: str
    head: str


@dataclass(frozen=True)
class Copy:
    """One place where a branch exists: here, on a remote, or as a detached worktree."""

    ref: str
    head: str
    committed_at: int
    remote: str = ""
    remote_branch: str = ""
    worktree: Path | None = None
    pull: int = 0
    base: str = ""
    """What its pull request would be merged into."""

    @property
    def is_fork(self) -> bool:
        return self.ref.startswith(refs.FORKS)


@dataclass(frozen=True)
class Branch:
    name: str
    copies: tuple[Copy, ...]
    tracks: str = ""
    """Another branch here that is its upstream, and may be its twin under a different name."""


@dataclass(frozen=True)
class Branches:
    trunks: tuple[Trunk, ...]
    """The base comes first."""
    candidates: tuple[Branch, ...]


def sort_branches(
    project: Project,
    repository: Repository,
    settings: Mapping[str, str],
    listed: Sequence[Ref],
    remotes: Sequence[Remote],
) -> Branches:
    worktrees = repository.worktrees()
    folders = {worktree.branch: worktree.folder for worktree in worktrees}
    local = {r.full_name.removeprefix(LOCAL): r for r in listed if r.full_name.startswith(LOCAL)}
    copies: dict[str, list[Copy]] = defaultdict(list)
    for name, ref in local.items():
        if not ref.points_to:
            copies[name].append(
                Copy(ref.full_name, ref.head, ref.committed_at, worktree=folders.get(name))
            )
    twin_of: dict[str, str] = {}
    for remote in remotes:
        for name, ref in remote.branches.items():
            tracking = f"{TRACKING}{remote.name}/{name}"
            followed = name in local and local[name].upstream == tracking
            # Elsewhere the same name may be somebody else's work.
            shared = followed or remote is remotes[0] or remote.name == "upstream"
            if shared or not (_LONG_LIVED.fullmatch(name) or _is_ignored(name, project)):
                twin_of[tracking] = name if shared else f"{remote.name}/{name}"
                copies[twin_of[tracking]].append(
                    Copy(ref.full_name, ref.head, ref.committed_at, remote.name, name)
                )
    if not copies:
        raise BadInput(f"{repository.folder} has no commits yet.")

    base = _base_name(project, repository, settings, remotes, copies)
    remote_first = sorted(copies.pop(base), key=lambda copy: not copy.remote)
    heads = history.furthest(repository.git, (copy.head for copy in remote_first))
    trunks = [Trunk(base, head) for head in heads]
    candidates = []
    for name, found in copies.items():
        if _is_long_lived(name, project):
            trunks.append(Trunk(name, max(found, key=lambda copy: copy.committed_at).head))
        elif not _is_ignored(name, project):
            upstream = twin_of.get(local[name].upstream, "") if name in local else ""
            candidates.append(Branch(name, tuple(found), "" if upstream in local else upstream))
    candidates += _detached(project, repository, worktrees, {base, *copies})
    return Branches(tuple(trunks), tuple(candidates))


def may_be_work(name: str, project: Project) -> bool:
    return not (_is_long_lived(name, project) or _is_ignored(name, project))


def _is_long_lived(name: str, project: Project) -> bool:
    return bool(_LONG_LIVED.fullmatch(name)) and f"!{name}" not in project.ignore


def _is_ignored(name: str, project: Project) -> bool:
    by_default = _NEVER_WORK.fullmatch(name)
    listed = any(fnmatchcase(name, pattern) for pattern in project.ignore)
    return bool(by_default or listed) and f"!{name}" not in project.ignore


def _base_name(
    project: Project,
    repository: Repository,
    settings: Mapping[str, str],
    remotes: Sequence[Remote],
    copies: Mapping[str, list[Copy]],
) -> str:
    if project.base:
        spellings = [project.base, *(project.base.removeprefix(f"{r.name}/") for r in remotes)]
        if found := next((name for name in spellings if name in copies), None):
            return found
        near = suggestion(project.base, copies)
        raise BadInput(f"The base branch {project.base} is not in {repository.folder}.{near}")
    if remotes and remotes[0].default_branch in copies:
        return remotes[0].default_branch
    main_head = repository.git.run(f"--git-dir={repository.git_dir}", "symbolic-ref", "-q", "HEAD")
    checked_out = main_head.out.decode(errors="replace").strip().removeprefix(LOCAL)
    usual = [settings.get("init.defaultbranch", ""), *_USUAL_BASES]
    for name in (checked_out if checked_out in usual else "", *usual):
        if name in copies:
            return name
    for name in (refs.first_branch(repository.git), checked_out):
        if name in copies:
            return name
    raise BadInput(f"Cannot tell the base branch of {repository.folder}. Set base in the config.")


def _detached(
    project: Project, repository: Repository, worktrees: Sequence[Worktree], taken: set[str]
) -> list[Branch]:
    found = []
    for worktree in worktrees:
        if worktree.linked and not worktree.branch and not refs.is_between_commits(worktree.folder):
            name = worktree.folder.name
            if name in taken:
                name = f"{worktree.folder.parent.name}/{name}~worktree"
            taken.add(name)
            if not _is_ignored(name, project):
                at = history.log(repository.git, [worktree.head + "^!"], [])[worktree.head]
                copy = Copy("", worktree.head, at.committed_at, worktree=worktree.folder)
                found.append(Branch(name, (copy,)))
    return found
