"""What each kind of registry says of a package's releases."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, partial
from html.parser import HTMLParser
from typing import Any
from urllib.parse import quote

from bot.packages.package import Ecosystem
from bot.upgrades.versions import Version, parsed
from bot.web import Web, WebError

_INDEX_TYPES = "application/vnd.pypi.simple.v1+json, text/html;q=0.1"
_VERSION_IN_FILE = re.compile(r"^[^-]+-([^-]+)-.*\.whl$|-(\d[^-]*)\.(?:tar\.\w+|zip|tgz)$")


@dataclass(frozen=True, order=True)
class Release:
    version: Version
    published: Callable[[], float | None] = field(compare=False)
    """It may cost a request."""
    withdrawn: bool = False
    pythons: str = ""


Connect = Callable[[str], Web]


def listing(
    ecosystem: Ecosystem, connect: Connect, address: str, name: str, current: Version
) -> list[Release]:
    if ecosystem == "crates.io":
        return _cargo(connect, address, name)
    if ecosystem == "PyPI":
        return _python(connect(address), name)
    return (_npm if ecosystem == "npm" else _go)(connect(address), name, current)


def _moment(text: str | None) -> float | None:
    if not text:
        return None
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


class _Links(HTMLParser):
    """The older form of a Python index, read into the shape of the newer."""

    def __init__(self, page: str) -> None:
        super().__init__()
        self.files: list[dict[str, Any]] = []
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name.removeprefix("data-"): value or "" for name, value in attrs}
        if tag == "a":
            filename = re.split(r"[#?]", given.get("href", ""))[0].rpartition("/")[2]
            self.files.append({**given, "filename": filename, "yanked": "yanked" in given})


def _python(web: Web, name: str) -> list[Release]:
    reply = web.get(f"/{quote(name)}/", headers={"Accept": _INDEX_TYPES})
    if "html" in reply.headers.get("content-type", ""):
        files = _Links(reply.body.decode(errors="replace")).files
    else:
        files = reply.json()["files"]
    by_version = defaultdict(list)
    for file in files:
        if found := _VERSION_IN_FILE.search(file["filename"]):
            by_version[found[1] or found[2]].append(file)
    releases = []
    for text, files in by_version.items():
        if version := parsed("PyPI", text):
            live = [file for file in files if not file.get("yanked")]
            first = min(filter(None, (file.get("upload-time") for file in live)), default=None)
            pythons = files[0].get("requires-python") or ""
            releases.append(Release(version, partial(_moment, first), not live, pythons))
    return releases


def _npm(web: Web, name: str, current: Version) -> list[Release]:
    found = web.get("/" + quote(name, safe="@")).json()
    # What lies above the latest tag is on trial, unless the project is already there.
    latest = parsed("npm", found.get("dist-tags", {}).get("latest", ""))
    return [
        Release(
            version,
            partial(_moment, found.get("time", {}).get(text)),
            bool(facts.get("deprecated")) or bool(latest and current <= latest < version),
        )
        for text, facts in found.get("versions", {}).items()
        if (version := parsed("npm", text))
    ]


def _cargo(connect: Connect, address: str, name: str) -> list[Release]:
    web, key = connect(address), quote(name.lower(), safe="")
    shelf = {1: "1", 2: "2", 3: f"3/{key[0]}"}.get(len(key), f"{key[:2]}/{key[2:4]}")

    @cache
    def from_api() -> dict[str, str]:
        if not (api := web.get("/config.json").json().get("api")):
            return {}
        answer = connect(api).get(f"/api/v1/crates/{key}").json()
        return {entry["num"]: entry["created_at"] for entry in answer["versions"]}

    def published(entry: dict[str, Any]) -> float | None:
        return _moment(entry.get("pubtime") or from_api().get(entry["vers"]))

    entries = map(json.loads, filter(None, web.get(f"/{shelf}/{key}").body.splitlines()))
    return [
        Release(version, partial(published, entry), bool(entry.get("yanked")))
        for entry in entries
        if (version := parsed("crates.io", entry["vers"]))
    ]


def _go(web: Web, name: str, current: Version) -> list[Release]:
    releases = _go_module(web, name, current)
    # Each major is a module of its own, which a proxy may refuse in any way it likes.
    stem, following = re.sub(r"[/.]v\d+$", "", name), max(current.numbers[0] + 1, 2)
    with suppress(WebError):
        joint = "." if name.startswith("gopkg.in/") else "/"
        releases += _go_module(web, f"{stem}{joint}v{following}", current)
    return releases


def _go_module(web: Web, name: str, current: Version) -> list[Release]:
    path = "/" + re.sub(r"[A-Z]", lambda capital: "!" + capital[0].lower(), quote(name)) + "/@v"
    listed = web.get(f"{path}/list").body.decode().split()
    versions = [v for text in listed if (v := parsed("Go", text[1:])) and v.stable and v > current]
    if not versions:
        return []
    # The newest release's go.mod speaks for all of them.
    latest = max(versions, key=lambda version: ("+" not in version.text, version))
    stated = re.sub(r"//.*", "", web.get(f"{path}/v{latest.text}.mod").body.decode())
    blocks = " ".join(re.findall(r"^retract\s*(\([^)]*\)|.*)", stated, re.MULTILINE))
    spans = [
        [v for text in re.findall(r"v([\w.+-]+)", span) if (v := parsed("Go", text))]
        for span in re.findall(r"\[[^\]]*\]|v[\w.+-]+", blocks)
    ]

    def published(version: Version) -> float | None:
        return _moment(web.get(f"{path}/v{version.text}.info").json().get("Time"))

    return [
        Release(v, partial(published, v), any(span[0] <= v <= span[-1] for span in spans if span))
        for v in versions
    ]
