"""Which forge a remote is on, and how to log in there. A token never goes to a guessed host."""

import os
import re
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from bot.config.settings import ForgeSettings
from bot.errors import LanddeskError
from bot.forges.forge import Forge
from bot.journal.database import Journal
from bot.web import WebError

Kind = Literal["github", "gitlab", "gitea"]

_PUBLIC = {
    "github.com": "github",
    "gitlab.com": "gitlab",
    "codeberg.org": "forgejo",
}
_SELF_HOSTED: dict[str, tuple[Kind, str, tuple[str, ...]]] = {
    "github": ("github", "/api/v3", ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")),
    "gitlab": ("gitlab", "/api/v4", ("GITLAB_SELF_HOSTED_TOKEN",)),
    "gitea": ("gitea", "/api/v1", ("GITEA_TOKEN", "FORGEJO_TOKEN")),
    "forgejo": ("gitea", "/api/v1", ("FORGEJO_TOKEN", "GITEA_TOKEN")),
}
_SET_URL = 'Set forge = { kind = "gitea", url = "https://git.example.com" } in the project\'s table'
_KINDS = "The kinds are github, gitlab, gitea and forgejo."


class NoForge(LanddeskError):
    """The project is on no forge that Landdesk may talk to."""


@dataclass(frozen=True)
class Location:
    kind: Kind
    """Forgejo speaks Gitea's API."""
    api: str
    web: str
    """Without the repository's path."""
    path: str
    token_envs: tuple[str, ...]

    @property
    def token(self) -> str:
        return next(filter(None, (os.environ.get(n, "").strip() for n in self.token_envs)), "")


class _Address(NamedTuple):
    host: str
    """Empty for a folder."""
    origin: str
    """Empty unless it is a web address."""
    parts: list[str]


def locate(settings: ForgeSettings, remote_url: str) -> Location:
    if settings.kind == "none":
        raise NoForge('The project\'s forge is turned off by kind = "none".')
    if not remote_url.strip():
        raise NoForge("The repository has no remote. Add one with `git remote add origin URL`.")
    remote = _address(remote_url.strip().rstrip("/").removesuffix(".git"), "The remote")
    site = _address(settings.url.strip(), "forge.url") if settings.url else remote
    if settings.url and (not site.origin or "@" in settings.url):
        raise NoForge("forge.url must start with https:// or http:// and hold no login.")
    host = re.sub(r"^(?:www|ssh|altssh)\.(?=git(?:hub|lab)\.com$)", "", site.host)
    is_tenant = re.fullmatch(r"[\w-]+\.ghe\.com", host)
    known = "github" if is_tenant else _PUBLIC.get(host)
    if known:
        if settings.kind and _SELF_HOSTED[settings.kind][0] != _SELF_HOSTED[known][0]:
            raise NoForge(f"{host} is {known}, but forge.kind says {settings.kind}. Remove it.")
    else:
        _check_self_hosted(settings, site)
    kind, api, token_envs = _SELF_HOSTED[known or settings.kind]
    folder, path = _split(kind, remote, site.parts if settings.url else None)
    if known and folder:
        raise NoForge(f"An address on {host} has nothing before the repository's owner.")
    web = "/".join([(not known and site.origin) or f"https://{host}", *folder])
    api = f"https://api.{host}" if known == "github" else web + api
    own = (settings.token_env,) if settings.token_env else _tokens_of(kind, host)
    return Location(kind, api, web, path, own or token_envs)


def _tokens_of(kind: Kind, host: str) -> tuple[str, ...]:
    """A public service and a team's own server never share a variable."""
    # As for glab, GITLAB_HOST says whose GITLAB_TOKEN is.
    owner = re.sub(r"^\w+://|[:/].*", "", os.environ.get("GITLAB_HOST") or "gitlab.com")
    if kind == "gitlab" and host == owner:
        return ("GITLAB_TOKEN",)
    return {
        "github.com": ("GITHUB_TOKEN", "GH_TOKEN"),
        "gitlab.com": ("GITLAB_COM_TOKEN",),
        "codeberg.org": ("CODEBERG_TOKEN",),
    }.get(host, ())


def _address(url: str, what: str) -> _Address:
    if scp := re.fullmatch(r"((?:[^/@]+@)?(?:\[[^/]+\]|[^/:]{2,})):(?!//)(.*)", url):
        url = f"ssh://{scp[1]}/{scp[2]}"
    if "://" not in url or url.startswith("file://"):
        return _Address("", "", [part for part in url.split("/") if part])
    try:
        split = urlsplit(url)
        # With a slash in a password, part of the login would pass for the host.
        if not split.hostname or "@" in split.path + split.query + split.fragment:
            raise ValueError
        port = "" if split.port in (None, {"http": 80}.get(split.scheme, 443)) else f":{split.port}"
    except ValueError:
        raise NoForge(f"{what} is not a valid address.") from None
    host = f"[{split.hostname}]" if ":" in split.hostname else split.hostname
    origin = f"{split.scheme}://{host}{port}" if split.scheme in ("http", "https") else ""
    return _Address(host, origin, [part for part in split.path.split("/") if part])


def _check_self_hosted(settings: ForgeSettings, site: _Address) -> None:
    if not site.host:
        raise NoForge(f"The remote is a folder. If a forge serves it: {_SET_URL}. {_KINDS}")
    if not site.origin and not re.search(r"\.[a-z0-9]+$|\]$", site.host):
        raise NoForge(f"{site.host} looks like an ssh alias. {_SET_URL}. {_KINDS}")
    if not settings.kind:
        raise NoForge(
            f"{site.host} is not a forge that Landdesk knows."
            f' Set forge = {{ kind = "gitea" }} in the project\'s table. {_KINDS}'
        )


def _split(kind: Kind, remote: _Address, folder: list[str] | None) -> tuple[list[str], str]:
    """The folder that the forge is installed under, and the repository's path."""
    parts = remote.parts
    if folder is None:
        folder = parts[:-2] if remote.origin and kind != "gitlab" else []
    if remote.origin and parts[: len(folder)] == folder:
        parts = parts[len(folder) :]
    if kind != "gitlab" or not remote.host:
        parts = parts[-2:]
    if len(parts) < 2 or not all(re.fullmatch(r"(?!\.+$)[\w.-]+", part) for part in parts):
        raise NoForge(
            "The remote does not end in owner/name."
            " If forge.url is set, it must leave out the repository's path."
        )
    return folder, "/".join(parts)


_clients: dict[tuple[Location, str, Path], Forge] = {}
_connecting = threading.Lock()


def connect(location: Location, journal: Journal) -> Forge:
    """Makes no request. The client is kept, and its ETags with it."""
    from bot.forges.api import Api
    from bot.forges.gitea import Gitea
    from bot.forges.github import GitHub
    from bot.forges.gitlab import GitLab

    names = " or ".join(location.token_envs)
    if not (token := location.token):
        raise WebError("no credential", f"Set {names} to a token for {location.web}.")
    with _connecting:
        if (key := (location, token, journal.file)) not in _clients:
            api = Api(location.kind, location.api, location.path, token, names, journal)
            clients: dict[Kind, type[GitHub | GitLab | Gitea]]
            clients = {"github": GitHub, "gitlab": GitLab, "gitea": Gitea}
            _clients[key] = clients[location.kind](api)
        return _clients[key]


def git_login(location: Location, push_url: str) -> dict[str, str]:
    """Variables under which git gives the token to the forge's own origin, and stores it nowhere.

    It is a credential helper, because git would carry a header along a redirect to another host.
    A password in the address itself still comes first.
    """
    try:
        origin = _address(push_url, "The remote").origin
    except NoForge:
        return {}
    if origin != _address(location.web, "forge.url").origin or not location.token:
        return {}
    user = "x-access-token" if location.kind == "github" else "oauth2"
    helper = f"!printf 'username={user}\\npassword=%s\\n' \"$LANDDESK_GIT_TOKEN\"; :"
    already = os.environ.get("GIT_CONFIG_COUNT", "")
    count = int(already) if already.isdecimal() else 0
    env = {"LANDDESK_GIT_TOKEN": location.token, "GIT_CONFIG_COUNT": str(count + 2)}
    env |= {
        name: os.environ[name] for name in os.environ if re.match("GIT_CONFIG_(KEY|VALUE)_", name)
    }
    # The empty value drops the person's own helpers, which would store the token.
    for number, value in enumerate(("", helper), count):
        env[f"GIT_CONFIG_KEY_{number}"] = f"credential.{origin}.helper"
        env[f"GIT_CONFIG_VALUE_{number}"] = value
    return env
